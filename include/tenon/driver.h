#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "tenon/report.h"
#include "tenon/time.h"

namespace tenon {

class Pipeline;
namespace detail {
class Runner;
}

/// Runs a pipeline in place of `Pipeline::run`: with no threads, only when it is called, and by a clock that
/// moves only when it is told to. It never sleeps, and it calls generators itself. One thread at a time.
///
/// It throws what `Pipeline::run` does. The pipeline must outlive it, and to destroy it is to end the run,
/// with no further checkpoint.
class Driver {
 public:
  explicit Driver(Pipeline& pipeline, Timestamp start = {});
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  /// Does a bounded amount of work. Returns false if there is no more for now.
  bool step();
  /// Steps until there is no work, which with an endless generator is never.
  void drain();

  Timestamp now() const;
  /// Drains, moves the clock, and drains again.
  void advance(Duration span);
  /// Only moves the clock, and never back.
  void set_time(Timestamp time);

  /// For an event loop: when to set the time and step, if nothing is pushed or answered before then.
  std::optional<Timestamp> next_deadline() const;
  /// For an event loop: called by the thread that pushes, closes or answers, once between two steps. It must
  /// neither call the driver nor push.
  void on_work(std::function<void()> wake);

  /// Takes a checkpoint now, and returns when it is safe. Throws a UsageError if checkpoints are not on, or
  /// the run is over.
  void checkpoint();

  /// Whether every source has ended, and every result has reached its sink.
  bool is_complete() const;
  /// Closes every push source, and drains.
  Report finish();
  /// As a stop token does for `Pipeline::run`.
  Report stop();

 private:
  std::unique_ptr<detail::Runner> runner_;
};

}  // namespace tenon
