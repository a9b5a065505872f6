#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace tenon {

/// A word that orders as SQL orders the number: -0.0 equals 0.0, and every NaN is one value above all others.
inline std::int64_t ordered_bits(double value) {
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  const auto magnitude = std::bit_cast<std::int64_t>(std::fabs(value));
  return value < 0 ? -magnitude : magnitude;
}

inline double from_ordered_bits(std::int64_t bits) {
  return bits < 0 ? -std::bit_cast<double>(-bits) : std::bit_cast<double>(bits);
}

}  // namespace tenon
