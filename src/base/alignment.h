#pragma once

#include <cstddef>

namespace tenon {

inline constexpr std::size_t cache_line_bytes = 64;

/// The unit is a power of two.
constexpr std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) & ~(unit - 1);
}

}  // namespace tenon
