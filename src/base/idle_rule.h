#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

namespace tenon {

/// How far an idle input is carried: as far as the least watermark of its companions that are not idle. While
/// all are idle, time goes on from the furthest of them at the pace of the clock. All is in nanoseconds.
struct IdleRule {
  /// `active` is that least watermark, if there is any. `furthest` is empty if none has a watermark yet, and
  /// `since` is when the last of them went idle. The result is empty if there is nothing to go by.
  std::optional<Int128> carried_to(std::optional<Int128> active, std::optional<Int128> furthest,
                                   std::int64_t since, std::int64_t now) {
    if (active) {
      wake();
      return active;
    }
    if (!furthest) return std::nullopt;
    if (!lag) lag = since - *furthest;
    return now - *lag;
  }
  /// One of them is not idle.
  void wake() { lag.reset(); }

  /// While all are idle: how far their watermark is behind the clock.
  std::optional<Int128> lag;
};

}  // namespace tenon
