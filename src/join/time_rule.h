#pragma once

#include "join/rules.h"

namespace tenon::join {

/// A row's place in time, for a two-sided join. In an interval join both ends are its time; in a window join
/// they are the numbers of the windows that it joins; in a keyed join they are 0.
using Extent = WindowRange;

/// What keyed, interval and window joins ask of time, in terms that are the same for all three.
class TimeRule {
 public:
  explicit TimeRule(const Rules& rules)
      : family_(rules.family), windows_(rules.windows), is_tumbling_(windows_.size == windows_.slide) {
    if (family_ == Family::interval) {
      const Interval& interval = rules.interval;
      const Time lower = shifted(interval.lower, interval.lower_open ? 1 : 0);
      const Time upper = shifted(interval.upper, interval.upper_open ? -1 : 0);
      nearest_ = {lower, -upper};
      furthest_ = {upper, -lower};
      deadline_ = {interval.upper, -interval.lower};
    } else if (family_ == Family::window) {
      furthest_.fill(windows_.per_row() - 1);
    }
  }

  bool has_windows() const { return family_ == Family::window; }
  bool is_sliding() const { return has_windows() && !is_tumbling_; }

  /// Empty if the row is late. `last` is right even then.
  Extent extent(Time time, Time stamp) const {
    if (family_ == Family::keyed) return {0, 0};
    if (family_ == Family::interval) return {std::max(time, stamp), time};
    if (!is_tumbling_ || stamp > time) return windows_.joined_by(time, stamp);
    const std::int64_t window = windows_.last_holding(time);
    return {window, window};
  }

  /// The greatest stamp under which a row that ends at `last` is in time.
  Time in_time_until(std::int64_t last) const { return has_windows() ? windows_.end(last) - 1 : last; }

  /// Where the extents of a row's partners may end. Only in sliding windows is that not enough for a match.
  Extent partners(Side side, Extent extent) const {
    return {add(extent.first, nearest_[side]), add(extent.last, furthest_[side])};
  }
  /// How wide that range can be.
  std::uint64_t reach() const {
    const auto width =
        static_cast<std::uint64_t>(furthest_[left]) - static_cast<std::uint64_t>(nearest_[left]);
    return has_windows() ? 2 * width : width;
  }

  /// In an interval join: the row is released once the watermark is above this.
  Time deadline(Side side, Time time) const { return add(time, deadline_[side]); }

  /// A row of the side whose extent ends before this can match no row whose stamp is at least `watermark`.
  std::int64_t cutoff(Side side, Time watermark) const {
    if (family_ == Family::keyed) return watermark == end_of_time ? end_of_time : start_of_time;
    return has_windows() ? windows_.first_open(watermark) : shifted(watermark, -deadline_[side]);
  }

  /// For a side that holds nothing before `cutoff`, and whose stamps are at least `floor`.
  Time output_watermark(std::int64_t cutoff, Time floor) const {
    if (family_ == Family::keyed) return cutoff;
    if (!has_windows()) return std::min(cutoff, floor);
    return std::min(is_finite(cutoff) ? windows_.start(cutoff) : cutoff, windows_.open_from(floor));
  }

 private:
  // As `shifted`, for a finite time, and quick enough for every row.
  static Time add(Time time, Time span) {
    Time sum = 0;
    if (__builtin_add_overflow(time, span, &sum)) [[unlikely]] {
      return shifted(time, span);
    }
    return sum;
  }

  Family family_;
  Windows windows_;
  bool is_tumbling_;
  std::array<Time, 2> nearest_{};
  std::array<Time, 2> furthest_{};
  std::array<Time, 2> deadline_{};
};

}  // namespace tenon::join
