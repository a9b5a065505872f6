#pragma once

#include <memory>
#include <vector>

#include "base/buffer.h"
#include "data/column.h"
#include "plan/plan.h"
#include "run/source.h"

namespace tenon::run {

/// Rows on their way out: as bytes, or still as a batch for a sink that must see several at once.
struct Encoded {
  Buffer<char> bytes;
  Batch batch;
};

/// Where results go. One that is destroyed before `commit` leaves behind as little as it can: no file.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Does the work that needs no order. Many threads at once.
  virtual Encoded encode(const Batch& batch) const = 0;

  /// One thread at a time, in the order of the results. Throws OutputClosed if the reader has gone.
  virtual void write(Encoded encoded) = 0;

  /// After the last write: does all that can fail, such as flushing. Every sink is prepared before any
  /// commits.
  virtual void prepare() = 0;

  /// Makes the results visible.
  virtual void commit() = 0;
};

/// Opens what a plan names. It outlives all that it opens.
class Connectors {
 public:
  virtual ~Connectors() = default;

  /// The partitions of a source that has options, in their order.
  virtual std::vector<std::unique_ptr<Partition>> open_source(const plan::Source& source,
                                                              const Wanted& wanted) = 0;

  virtual std::unique_ptr<Sink> open_sink(const plan::Sink& sink, const Schema& schema) = 0;
};

}  // namespace tenon::run
