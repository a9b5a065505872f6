#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "run/source.h"

namespace tenon::connect {

/// What the bytes of a pipe or a growing file share with the partition that reads them. Any thread.
class Flow {
 public:
  /// Thrown by a wait, so that half a record is not taken for the last.
  struct Interrupted : std::exception {};

  Flow();

  /// Waits until the descriptor, if there is one, can be read or someone nudges. With a time-out of -1 the
  /// flow is caught up meanwhile. Returns whether the descriptor can be read.
  bool wait(int descriptor, int timeout_ms);
  void nudge() const;
  /// It holds for all later waits too.
  void interrupt();

  bool is_caught_up() const { return is_caught_up_; }
  /// Set before any wait that might call it.
  std::function<void()> on_catching_up;

  /// Whether the bytes that were last read had not been there at the start.
  std::atomic<bool> is_live = false;
  /// The bytes that are there and have not been read, if that is known.
  std::function<std::uint64_t()> lag;

 private:
  Descriptor event_;
  std::atomic<bool> is_caught_up_ = false;
  std::atomic<bool> is_interrupted_ = false;
};

/// What a partition can say before it has been opened.
struct Unopened {
  std::string name;
  run::Start start{.is_repeatable = false};
  /// If it is set, it stands in for `record_as_json`.
  std::function<std::string(std::string_view)> describe;
};

/// A partition that never waits, over one that does. From the first read on, a thread of its own opens that
/// one and reads it, a block ahead.
std::unique_ptr<run::Partition> read_on_own_thread(Unopened known, std::shared_ptr<Flow> flow,
                                                   std::function<std::unique_ptr<run::Partition>()> open);

}  // namespace tenon::connect
