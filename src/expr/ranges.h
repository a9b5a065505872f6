#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/time.h"
#include "data/calendar.h"
#include "data/text_parse.h"
#include "data/type.h"

// The values that each exact type can hold, and arithmetic on decimals' digits.
namespace tenon::expr {

/// Both ends are included.
struct Range {
  Int128 lowest = 0;
  Int128 highest = 0;

  bool holds(Int128 value) const { return value >= lowest && value <= highest; }
};

/// The stored values of an integer, a decimal, or one of the types of time.
inline Range range_of(const Type& type) {
  if (type.is_number()) {
    const ValueRange range = value_range(type);
    return {range.least, range.greatest};
  }
  if (type.kind() == Kind::time) return {0, ns_per_day - 1};
  if (type.kind() == Kind::interval) return {start_of_time + 1, end_of_time - 1};
  if (type.tick_ns() == 1)
    return {first_nanosecond_day * ns_per_day, ((last_nanosecond_day + 1) * ns_per_day) - 1};
  const std::int64_t ticks_per_day = ns_per_day / type.tick_ns();
  return {first_day * ticks_per_day, ((last_day + 1) * ticks_per_day) - 1};
}

/// The digits before the point that an integer or a decimal may need.
inline int whole_digits(const Type& type) {
  if (type.kind() == Kind::decimal) return type.precision() - type.scale();
  const Int128 highest = range_of(type).highest;
  int digits = 1;
  while (powers_of_ten[digits] <= highest) ++digits;
  return digits;
}

/// A decimal with these digits before and after the point, or with as many before it as there is room for.
inline Type decimal_type(int whole, int scale) {
  return Type::decimal(std::clamp(whole + scale, 1, Type::max_decimal_digits), scale);
}

/// Division that rounds a half away from zero. `divisor` is positive.
inline Int128 rounded_div(Int128 value, Int128 divisor) {
  const Int128 quotient = value / divisor;
  const Int128 rest = value - (quotient * divisor);
  const Int128 distance = rest < 0 ? -rest : rest;
  return distance < divisor - distance ? quotient : quotient + (value < 0 ? -1 : 1);
}

/// What `floor_div` leaves over: never negative.
template <class Integer>
constexpr Integer floor_mod(Integer value, Integer divisor) {
  const Integer rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

}  // namespace tenon::expr
