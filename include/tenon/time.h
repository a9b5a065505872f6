#pragma once

#include <chrono>

namespace tenon {

using Duration = std::chrono::nanoseconds;
/// It spans the years 1678 to 2261.
using Timestamp = std::chrono::sys_time<Duration>;

/// The times from `start` up to, but without, `end`.
struct Window {
  Timestamp start{};
  Timestamp end{};

  bool operator==(const Window&) const = default;
};

/// Windows of one size, which start at the multiples of `slide` from 1970-01-01 UTC, plus `offset`.
struct Windows {
  Duration size{};
  Duration slide{};
  Duration offset{};
};

/// Windows that do not overlap: an item is in exactly one.
constexpr Windows tumbling(Duration size, Duration offset = {}) { return {size, size, offset}; }
/// Windows that overlap: a new one starts every `slide`, which is at most their size.
constexpr Windows sliding(Duration size, Duration slide, Duration offset = {}) {
  return {size, slide, offset};
}

}  // namespace tenon
