#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/time.h"

namespace tenon::detail {

/// Where the thread that runs a pipeline meets those that push into it or answer it, which may outlive it.
/// One lock guards all that they share, so arrivals have one order, and their times never go back.
class Hub {
 public:
  using Lock = std::unique_lock<std::mutex>;

  Lock lock() { return Lock(mutex_); }

  // All the rest needs the lock.

  Time now() const;
  /// So that the clock of a run that resumes is not behind its checkpoint's.
  void skip_to(Time time);
  /// There is something new for the runner.
  void announce();
  void wait_for_news(Lock& lock, Time deadline, const std::stop_token& stop);

  /// Set if a Driver keeps the clock.
  std::optional<Time> manual_time;
  std::function<void()> on_news;
  bool has_news = false;
  bool is_over = false;
  /// The thread that runs it, or ran it last.
  std::thread::id runner;
  std::uint64_t arrivals = 0;

 private:
  std::mutex mutex_;
  std::condition_variable_any news_;
  std::chrono::steady_clock::time_point steady_start_ = std::chrono::steady_clock::now();
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
};

}  // namespace tenon::detail
