#pragma once

#include <algorithm>

#include "base/time.h"

namespace tenon::join {

/// The windows numbered `first` to `last`; none if `first > last`.
struct WindowRange {
  std::int64_t first = 0;
  std::int64_t last = -1;

  bool empty() const { return first > last; }
};

/// Tumbling or sliding windows. Window n is `[offset + n * slide, offset + n * slide + size)`.
struct Windows {
  Time size = 1;
  Time slide = 1;
  Time offset = 0;

  bool operator==(const Windows&) const = default;

  /// The most windows that hold one row.
  std::int64_t per_row() const { return ((size - 1) / slide) + 1; }
  Time start(std::int64_t window) const { return saturate((Int128{window} * slide) + offset); }
  Time end(std::int64_t window) const { return shifted(start(window), size); }

  std::int64_t last_holding(Time time) const { return floor_div(shifted(time, -offset), slide); }
  /// The first window that a watermark has not closed.
  std::int64_t first_open(Time watermark) const {
    return is_finite(watermark) ? last_holding(shifted(watermark, -size)) + 1 : watermark;
  }
  /// The windows that a row joins: those that hold it and end after its stamp. It is late if there is none.
  WindowRange joined_by(Time time, Time stamp) const {
    return {first_open(std::max(time, stamp)), last_holding(time)};
  }
  /// The least start of a window that is still open: the watermark of `window_start`.
  Time open_from(Time watermark) const {
    return is_finite(watermark) ? start(first_open(watermark)) : watermark;
  }
};

}  // namespace tenon::join
