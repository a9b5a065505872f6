#pragma once

#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "data/column.h"
#include "plan/plan.h"
#include "run/rows.h"
#include "run/source.h"
#include "run/store.h"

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

  /// Does the work that needs no order. Many threads at once. For a sink with a primary key the batch has one
  /// more column, a BOOLEAN that is true for a delete, or null if there is none.
  virtual Encoded encode(const Batch& batch) const = 0;

  /// One thread at a time, in the order of the results. Throws OutputClosed if the reader has gone.
  virtual void write(Encoded encoded) = 0;

  /// Between writes, and at least every `limits::tick_ns` while an endless input is quiet: passes on what
  /// has waited long enough.
  virtual void tick() {}

  /// After each step's writes: how far the results have come. Only a tap is sure to get the watermarks.
  virtual void advance(const Progress& /*progress*/) {}

  /// The run has failed or is given up: makes a call that waits for a server, now or later, throw. Any
  /// thread.
  virtual void interrupt() {}

  /// After the last write, at the end or at a clean stop: does all that can fail, such as flushing. Every
  /// sink is prepared before any commits.
  virtual void prepare() = 0;

  /// Makes the results visible.
  virtual void commit() = 0;
};

/// Opens what a plan names. It outlives all that it opens.
class Connectors {
 public:
  virtual ~Connectors() = default;

  /// For a source that has options. The plan outlives what is opened.
  virtual OpenSource open_source(const plan::Source& source, const Wanted& wanted) = 0;

  virtual std::unique_ptr<Sink> open_sink(const plan::Sink& sink, const Schema& schema) = 0;

  /// For an input that was described as a store. `columns` says which of its columns answers must have.
  virtual std::unique_ptr<Store> open_store(const plan::Lookup& /*lookup*/,
                                            const std::vector<bool>& /*columns*/) {
    throw UsageError("this input can't be asked for a key");
  }
};

}  // namespace tenon::run
