#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "base/function_ref.h"
#include "base/time.h"

namespace tenon {

/// A front end's number for the place that a row came from. 0 is nowhere.
using Origin = std::int64_t;

/// A watermark, or a row's stamp, with the row that moved it there.
struct Watermark {
  Time time = start_of_time;
  Origin mover = 0;
};

constexpr Watermark earlier(Watermark a, Watermark b) { return b.time < a.time ? b : a; }
constexpr Watermark later(Watermark a, Watermark b) { return b.time > a.time ? b : a; }

/// A partition's watermark: the greatest event time read from it, less the delay.
class PartitionClock {
 public:
  /// All that it has observed. A time that it does not have is `start_of_time`.
  struct Memory {
    Watermark greatest;
    Watermark unconfirmed;
  };

  PartitionClock(Time delay, std::optional<Time> max_jump) : delay_(delay), max_jump_(max_jump) {}

  Memory memory() const { return {greatest_, unconfirmed_.value_or(Watermark{})}; }
  void recall(const Memory& memory) {
    greatest_ = memory.greatest;
    unconfirmed_ =
        memory.unconfirmed.time == start_of_time ? std::nullopt : std::optional(memory.unconfirmed);
  }

  Watermark watermark() const { return {shifted(greatest_.time, -delay_), greatest_.mover}; }

  void observe(Time time, Origin origin) {
    if (max_jump_ && greatest_.time != start_of_time) {
      // A row far ahead is believed only when the next one is far ahead too.
      const std::optional<Watermark> previous = std::exchange(unconfirmed_, std::nullopt);
      if (previous && jumps(time)) greatest_ = *previous;
      if (jumps(time)) {
        unconfirmed_ = {time, origin};
        return;
      }
    }
    greatest_ = later(greatest_, {time, origin});
  }
  void observe_null() { unconfirmed_.reset(); }

  /// Observes a whole block if that is simple: no row of it is behind the watermark, and none can jump.
  /// Otherwise returns false, and observes nothing.
  bool observe_if_punctual(std::span<const Time> times, FunctionRef<Origin(std::size_t)> origin_of) {
    if (max_jump_) return false;
    const Time* values = times.data();
    Time greatest = greatest_.time;
    std::uint64_t furthest_behind = 0;
    // The greatest is near the end, so the search for it starts in the stretch where it came.
    constexpr std::size_t stretch_rows = 256;
    const Time* last_rise = values;
    for (std::size_t first = 0; first < times.size(); first += stretch_rows) {
      const Time before = greatest;
      for (const Time time : times.subspan(first, std::min(stretch_rows, times.size() - first))) {
        greatest = std::max(greatest, time);
        furthest_behind = std::max(furthest_behind,
                                   static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(time));
      }
      if (greatest > before) last_rise = values + first;
    }
    if (furthest_behind > static_cast<std::uint64_t>(delay_)) return false;
    if (greatest > greatest_.time) {
      greatest_ = {greatest, origin_of(static_cast<std::size_t>(
                                 std::find(last_rise, values + times.size(), greatest) - values))};
    }
    return true;
  }

 private:
  bool jumps(Time time) const { return time > shifted(greatest_.time, *max_jump_); }

  Time delay_;
  std::optional<Time> max_jump_;
  Watermark greatest_;
  std::optional<Watermark> unconfirmed_;
};

}  // namespace tenon
