#include "connect/write_size.h"

#include <algorithm>

namespace tenon::connect {

// One slow write may be chance. Two in a row put the size off for long, since each costs what a hundred gain.
void WriteSize::note(std::size_t bytes, std::chrono::nanoseconds took) {
  constexpr double slow_ratio = 2;
  constexpr std::size_t longest_wait = 1024;
  const double ns_per_byte = static_cast<double>(took.count()) / static_cast<double>(bytes);
  if (rung_ == 0) {
    best_smallest_ns_per_byte_ = std::min(best_smallest_ns_per_byte_, ns_per_byte);
  } else if (std::size_t& wait = waits_[rung_ - 1]; ns_per_byte > slow_ratio * best_smallest_ns_per_byte_) {
    wait = std::min(32 * wait, longest_wait);
    --rung_;
    stay_ = 0;
    return;
  } else {
    wait = 1;
  }
  if (rung_ == waits_.size() || ++stay_ < waits_[rung_]) return;
  ++rung_;
  stay_ = 0;
}

}  // namespace tenon::connect
