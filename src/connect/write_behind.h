#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace tenon::connect {

/// Sends the rest of a large file to the disk as it is written, and takes it out of the page cache, whose
/// pages the next writes then use again. The cache would take fresh memory for every byte, which can cost
/// more than the join, and in the end would push the inputs out.
///
/// It only advises the system, from a thread of its own. So the disk does not set the pace, and nothing here
/// can fail a write: what is not sent in time stays in the cache.
class WriteBehind {
 public:
  /// It leaves alone what is before `start`. The descriptor must outlive it.
  WriteBehind(int descriptor, std::uint64_t start);

  /// The file has been written up to here.
  void extend(std::uint64_t end);

 private:
  void follow(const std::stop_token& stop, int descriptor, std::uint64_t start);

  std::mutex mutex_;
  std::condition_variable_any has_grown_;
  /// It moves in whole steps.
  std::uint64_t end_;
  std::jthread thread_;
};

}  // namespace tenon::connect
