#include "base/sleep.h"

#include <condition_variable>
#include <mutex>

namespace tenon {

bool sleep_unless_stopped(std::chrono::nanoseconds span, const std::stop_token& stop) {
  if (span.count() > 0) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, bounded_wait(span), [] { return false; });
  }
  return !stop.stop_requested();
}

}  // namespace tenon
