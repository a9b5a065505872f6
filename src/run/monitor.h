#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace tenon::run {

/// A lock, and a way to wait for what it guards to change. Work comes every few tens of microseconds, about
/// the time that it takes to wake a thread, so a thread spins for a moment before it sleeps.
class Monitor {
 public:
  using Lock = std::unique_lock<std::mutex>;

  Lock lock() {
    Lock lock(mutex_, std::defer_lock);
    relock(lock);
    return lock;
  }

  static void relock(Lock& lock) {
    for (int spin = 0; spin < lock_spins; ++spin) {
      if (lock.try_lock()) return;
      pause();
    }
    lock.lock();
  }

  /// With the lock held, as are the next two.
  void announce_change() {
    changes_.fetch_add(1, std::memory_order_relaxed);
    if (sleepers_ > 0) changed_.notify_all();
  }

  /// For a change that any one thread can deal with.
  void announce_to_one() {
    changes_.fetch_add(1, std::memory_order_relaxed);
    if (sleepers_ > 0) changed_.notify_one();
  }

  /// Keeps the core, and returns after a moment if nothing has changed.
  void spin_for_change(Lock& lock) {
    const std::uint64_t seen = changes_.load(std::memory_order_relaxed);
    lock.unlock();
    for (int spin = 0; spin < lock_spins && changes_.load(std::memory_order_relaxed) == seen; ++spin) pause();
    relock(lock);
  }

  void wait_for_change(Lock& lock, bool spins) {
    const std::uint64_t seen = changes_.load(std::memory_order_relaxed);
    const auto has_changed = [&] { return changes_.load(std::memory_order_relaxed) != seen; };
    if (spins) {
      lock.unlock();
      for (int spin = 1; spin < wait_spins && !has_changed(); ++spin) {
        // Where threads outnumber cores, the one that is waited for may need this core.
        spin % spins_between_yields == 0 ? std::this_thread::yield() : pause();
      }
      relock(lock);
    }
    ++sleepers_;
    changed_.wait(lock, has_changed);
    --sleepers_;
  }

 private:
  static constexpr int lock_spins = 200;
  static constexpr int wait_spins = 4000;
  static constexpr int spins_between_yields = 128;

  static void pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::uint64_t> changes_ = 0;
  int sleepers_ = 0;
};

}  // namespace tenon::run
