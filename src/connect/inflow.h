#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>

#include "base/descriptor.h"

namespace tenon::connect {

/// What the bytes of a pipe or a growing file share with the partition that reads them. Any thread.
class Inflow {
 public:
  /// Thrown by a wait, so that half a record is not taken for the last.
  struct Interrupted : std::exception {};

  Inflow();

  /// Waits until the descriptor, if there is one, can be read or someone nudges. With a time-out of -1 the
  /// inflow is caught up meanwhile. Returns whether the descriptor can be read.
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

}  // namespace tenon::connect
