#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/time.h"
#include "data/column.h"

// The routines that turn values into text. Each writes at `out` and returns the end of its text. They store
// whole words and avoid branches on a value's length, which can't be predicted, so they may overwrite more
// than they keep.
namespace tenon {

/// The room that any value but a string or a nested one needs.
inline constexpr std::size_t scalar_text_bytes = 48;

namespace digits {

static_assert(std::endian::native == std::endian::little, "digits are packed with the first in the low byte");

inline constexpr std::uint64_t zeros = 0x3030'3030'3030'3030;
inline constexpr std::uint32_t ten_to_8 = 100'000'000;

inline void store(char* out, std::uint64_t word) { std::memcpy(out, &word, sizeof(word)); }

/// The values of the four digits of each number below 10,000, one in each byte.
extern const std::array<std::uint32_t, 10'000> of_four;

inline std::uint64_t of_eight(std::uint32_t value) {
  const std::uint32_t high = value / 10'000;
  return of_four[high] | (std::uint64_t{of_four[value - (high * 10'000)]} << 32);
}

/// Up to eight digits, with no leading zeros.
inline char* print_short(char* out, std::uint32_t value) {
  const std::uint64_t packed = of_eight(value);
  const auto skipped = static_cast<unsigned>(std::countr_zero(packed | (std::uint64_t{1} << 56))) / 8;
  store(out, (packed | zeros) >> (skipped * 8));
  return out + 8 - skipped;
}

inline char* print_eight(char* out, std::uint32_t value) {
  store(out, of_eight(value) | zeros);
  return out + 8;
}

/// The last three of the four digits.
inline char* print_three(char* out, std::uint32_t value) {
  store(out, (of_four[value] >> 8) | zeros);
  return out + 3;
}

/// `print_real` for any value.
char* print_any_real(char* out, double value);

}  // namespace digits

inline char* print_text(char* out, std::string_view text) {
  if (!text.empty()) std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

inline char* print_boolean(char* out, bool value) {
  constexpr std::string_view words = "false\0\0\0true\0\0\0\0";
  std::memcpy(out, words.data() + (value ? 8 : 0), 8);
  return out + (value ? 4 : 5);
}

inline char* print_unsigned(char* out, std::uint64_t value) {
  using digits::ten_to_8;
  if (value < ten_to_8) return digits::print_short(out, static_cast<std::uint32_t>(value));
  const std::uint64_t high = value / ten_to_8;
  if (high < ten_to_8) {
    out = digits::print_short(out, static_cast<std::uint32_t>(high));
  } else {
    out = digits::print_short(out, static_cast<std::uint32_t>(high / ten_to_8));
    out = digits::print_eight(out, static_cast<std::uint32_t>(high % ten_to_8));
  }
  return digits::print_eight(out, static_cast<std::uint32_t>(value - (high * ten_to_8)));
}

inline char* print_integer(char* out, std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  *out = '-';
  return print_unsigned(out + (bits >> 63), value < 0 ? 0 - bits : bits);
}

/// The shortest text that reads back as this value, and as a DOUBLE: `5.0`, `0.25`, `1e300`, `NaN`,
/// `-Infinity`.
inline char* print_real(char* out, double value) {
  // No two decimals of up to 15 digits are the same double. So if 7 digits, a point and 8 more give the value
  // back, they are its shortest spelling once the zeros at both ends are gone.
  const double size = std::fabs(value);
  if (!(size >= 1e-4 && size < 1e7)) return digits::print_any_real(out, value);
  const auto scaled = static_cast<std::int64_t>((size * 1e8) + 0.5);  // NOLINT(bugprone-incorrect-roundings)
  if (static_cast<double>(scaled) / 1e8 != size) return digits::print_any_real(out, value);
  const auto whole = static_cast<std::int64_t>(size);
  *out = '-';
  out = digits::print_short(out + (std::signbit(value) ? 1 : 0), static_cast<std::uint32_t>(whole));
  *out = '.';
  const std::uint64_t fraction =
      digits::of_eight(static_cast<std::uint32_t>(scaled - (whole * digits::ten_to_8)));
  digits::store(out + 1, fraction | digits::zeros);
  return out + 2 + ((std::bit_width(fraction | 1) - 1) / 8);
}

/// With exactly `scale` digits after the point.
char* print_decimal(char* out, Int128 unscaled, int scale);

char* print_date(char* out, std::int64_t days);

/// `09:30:00`, then 3, 6 or 9 more digits if the value needs them.
inline char* print_time(char* out, std::uint64_t ns_of_day) {
  const auto seconds = static_cast<std::uint32_t>(ns_of_day / ns_per_second);
  const std::uint32_t minutes = seconds / 60;
  const std::uint32_t hours = seconds / 3600;
  const auto two = [](std::uint32_t value) { return std::uint64_t{digits::of_four[value] >> 16}; };
  constexpr std::uint64_t midnight = 0x3030'3A30'303A'3030;
  digits::store(out, midnight | two(hours) | (two(minutes - (hours * 60)) << 24) |
                         (two(seconds - (minutes * 60)) << 48));
  const auto ns = static_cast<std::uint32_t>(ns_of_day - (seconds * ns_per_second));
  const std::uint32_t ms = ns / 1'000'000;
  const std::uint32_t rest = ns - (ms * 1'000'000);
  out[8] = '.';
  char* end = digits::print_three(out + 9, ms);
  if (rest == 0) return out + (ms == 0 ? 8 : 12);
  end = digits::print_three(end, rest / 1000);
  return rest % 1000 == 0 ? end : digits::print_three(end, rest % 1000);
}

/// As `span_text`.
char* print_span(char* out, Int128 span_ns);

/// Prints the values of one timestamp type. It keeps the last date, which the next value is likely to share.
class TimestampPrinter {
 public:
  explicit TimestampPrinter(const Type& type);

  char* operator()(char* out, Time time) {
    std::uint64_t ticks = static_cast<std::uint64_t>(time) - midnight_;
    if (ticks >= known_ticks_) [[unlikely]] {
      ticks = move_to(time);
    }
    std::memcpy(out, date_.data(), 16);
    out = print_time(out + date_bytes_, ticks * tick_ns_);
    *out = 'Z';
    return out + zone_bytes_;
  }

 private:
  /// Returns the ticks since midnight.
  std::uint64_t move_to(Time time);

  std::uint64_t tick_ns_;
  std::size_t zone_bytes_;
  /// `date_` serves so many ticks from `midnight_` on.
  std::uint64_t midnight_ = 0;
  std::uint64_t known_ticks_ = 0;
  std::size_t date_bytes_ = 0;
  std::array<char, scalar_text_bytes> date_{};
};

/// A value that is not NULL, a string or nested.
char* print_scalar(char* out, const Column& column, std::size_t row);

/// Whether JSON has the type's values, all of them, in quotes.
bool is_json_string(const Type& type);

/// The most that JSON's escapes make of one byte.
inline constexpr std::size_t json_escape_bytes = 6;

/// The text with JSON's escapes, and no quotes around it.
char* print_json_escaped(char* out, std::string_view text);

/// Appends the text in quotes, with JSON's escapes.
void append_json_string(std::string_view text, Buffer<char>& out);

}  // namespace tenon
