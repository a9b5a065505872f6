#pragma once

#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/function_ref.h"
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
  /// For the run's own count.
  std::size_t rows = 0;
  /// A hint: up to so many of the last bytes will wait in the sink, and be read by its next write.
  std::size_t most_left_over = 0;
};

/// An output that can be cut back to what a checkpoint has, as a file can.
class Rewindable {
 public:
  virtual ~Rewindable() = default;

  /// Tells it from the job's other outputs, in every run.
  virtual std::string destination() const = 0;
  /// Throws an Error if it can't go on from the mark; or, with none, if it is not empty. Changes nothing.
  virtual void check(std::string_view mark) = 0;
  /// Before the first write: cuts it back to the mark that was checked, or empties it if there is none.
  virtual void begin(std::string_view mark) = 0;
  /// Between writes: passes on all that it has been given, and says how far that is.
  virtual std::string mark() = 0;
  /// Makes what was marked outlast a crash. Any thread, during writes.
  virtual void sync() = 0;
};

/// Another process that runs the same job has committed first.
class Overtaken : public Error {
 public:
  using Error::Error;
};

/// An output that takes the results of one checkpoint all at once or not at all, and keeps the checkpoint's
/// number in the same transaction. The results wait with the checkpoint, so a transaction is short, and can
/// be tried again. Once `last_delivered` has been called, its sink gets only `encode` and `interrupt`.
class Transactional {
 public:
  /// Gives what `encode` made, in order. It may be called again, for another try.
  using Results = FunctionRef<void(FunctionRef<void(Encoded)>)>;

  virtual ~Transactional() = default;

  /// Tells it from the job's other outputs, in every run. It has no secrets.
  virtual std::string destination() const = 0;
  /// Whether a checkpoint counts only once this output has taken it. Of several, the first does.
  virtual bool is_commit_point() const { return false; }

  /// Called first. It ends whatever an earlier run of that name has left open, so that the answer is final.
  /// 0 if it knows of none.
  virtual std::uint64_t last_delivered(const std::string& job) = 0;
  /// Returns once the results and the number are committed, exactly once. It waits out an outage as its
  /// sink's writes do, and where it can't tell what became of a commit, it looks the number up. Any thread,
  /// one at a time.
  virtual void deliver(std::uint64_t checkpoint, Results results) = 0;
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

  // In a run that has checkpoints. A sink that is none of the first three gets a result again if the run
  // fails between that result and the next checkpoint.
  virtual Rewindable* rewindable() { return nullptr; }
  virtual Transactional* transactional() { return nullptr; }
  /// Set for a file that can't be added to. Its results wait with the checkpoints, and all are written at the
  /// end, or at a clean stop.
  virtual std::optional<std::string> whole_file() const { return std::nullopt; }
  /// Before a checkpoint: passes on all that it has been given.
  virtual void flush() {}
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
