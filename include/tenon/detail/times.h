#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include "tenon/detail/keys.h"

namespace tenon::detail {

/// What stands for the time of an item that has none.
inline constexpr std::int64_t no_time = std::numeric_limits<std::int64_t>::min();

template <class T>
inline constexpr bool is_time = false;
template <class Rep, class Period>
inline constexpr bool is_time<std::chrono::duration<Rep, Period>> = true;
template <class Clock, class Span>
inline constexpr bool is_time<std::chrono::time_point<Clock, Span>> = true;
template <class T>
inline constexpr bool is_time<std::optional<T>> = is_time<T>;

[[noreturn]] void fail_time_out_of_range();

template <class T>
std::int64_t nanoseconds_of(const T& time) {
  if constexpr (is_optional<T>) {
    return time ? nanoseconds_of(*time) : no_time;
  } else if constexpr (requires { time.time_since_epoch(); }) {
    return nanoseconds_of(time.time_since_epoch());
  } else {
    // Inside the range of a Timestamp by more than a double's rounding.
    constexpr std::chrono::duration<double> furthest(9.22e9);
    if (!(time < furthest && time > -furthest)) [[unlikely]] {
      fail_time_out_of_range();
    }
    return std::chrono::floor<Duration>(time).count();
  }
}

template <class T, class F>
FunctionPtr erase_time(F time_of) {
  return erase<T, std::int64_t>(
      [time_of = std::move(time_of)](const T& item) mutable {
        return nanoseconds_of(std::invoke(time_of, item));
      },
      {});
}

}  // namespace tenon::detail
