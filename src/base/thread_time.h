#pragma once

#include <chrono>
#include <ctime>

namespace tenon {

/// The processor time that this thread has used. Waiting, for a core, a pipe or a disk, is none.
inline std::chrono::nanoseconds thread_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace tenon
