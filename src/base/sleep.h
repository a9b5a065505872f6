#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>

namespace tenon {

/// For a timed wait: a longer one could overflow the clock's arithmetic.
constexpr std::chrono::nanoseconds bounded_wait(std::chrono::nanoseconds span) {
  return std::min<std::chrono::nanoseconds>(span, std::chrono::days(365));
}

/// Returns false, at once, if it is asked to stop.
bool sleep_unless_stopped(std::chrono::nanoseconds span, const std::stop_token& stop);

}  // namespace tenon
