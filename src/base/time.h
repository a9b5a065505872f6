#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace tenon {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// An instant or a span, in the ticks of the column that it belongs to.
using Time = std::int64_t;

/// The watermark before an input's first row, and after its last.
inline constexpr Time start_of_time = std::numeric_limits<Time>::min();
inline constexpr Time end_of_time = std::numeric_limits<Time>::max();

inline constexpr std::int64_t ns_per_us = 1'000;
inline constexpr std::int64_t ns_per_ms = 1'000'000;
inline constexpr std::int64_t ns_per_second = 1'000'000'000;
inline constexpr std::int64_t ns_per_minute = 60 * ns_per_second;
inline constexpr std::int64_t ns_per_hour = 60 * ns_per_minute;
inline constexpr std::int64_t ns_per_day = 24 * ns_per_hour;

constexpr bool is_finite(Time time) { return time != start_of_time && time != end_of_time; }

/// The nearest finite time.
constexpr Time saturate(Int128 time) {
  if (time <= start_of_time) return start_of_time + 1;
  return time >= end_of_time ? end_of_time - 1 : static_cast<Time>(time);
}

/// Moves a time. The two infinities stay where they are, and a finite time never becomes one.
constexpr Time shifted(Time time, Time span) {
  return is_finite(time) ? saturate(Int128{time} + span) : time;
}

/// Division that rounds down, so that times before 1970 fall in the right window. `divisor` is positive.
template <class Integer>
constexpr Integer floor_div(Integer value, Integer divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

/// A span in its shortest exact spelling, such as `90s` or `1500ms`.
std::string span_text(Int128 span_ns);

/// A positive span, rounded up to what a person would write.
Int128 round_span_up(Int128 span_ns);

}  // namespace tenon
