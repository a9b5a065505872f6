#include "connect/write_behind.h"

#include <fcntl.h>

#include <system_error>

#include "base/limits.h"

namespace tenon::connect {

WriteBehind::WriteBehind(int descriptor, std::uint64_t start) : end_(start) {
  try {
    thread_ = std::jthread([=, this](const std::stop_token& stop) { follow(stop, descriptor, start); });
  } catch (const std::system_error&) {
    // The system allows no more threads, so the cache keeps it all.
  }
}

void WriteBehind::extend(std::uint64_t end) {
  const std::lock_guard lock(mutex_);
  if (end < end_ + limits::write_behind_bytes) return;
  end_ = end - ((end - end_) % limits::write_behind_bytes);
  has_grown_.notify_one();
}

// One step at a time, however far behind it is, since a call to a slow disk can't be cut short.
void WriteBehind::follow(const std::stop_token& stop, int descriptor, std::uint64_t start) {
  for (std::uint64_t sent = start;;) {
    std::unique_lock lock(mutex_);
    has_grown_.wait(lock, stop, [&] { return end_ > sent; });
    lock.unlock();
    if (stop.stop_requested()) return;
    sent += limits::write_behind_bytes;
    // This starts to write the newest step, and drops the earlier ones that the disk has by now.
    posix_fadvise(descriptor, static_cast<off_t>(start), static_cast<off_t>(sent - start),
                  POSIX_FADV_DONTNEED);
  }
}

}  // namespace tenon::connect
