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

/// From here on a double's last bit counts ones, so adding this rounds.
inline constexpr double no_fraction = 0x1p52;

/// `size * unit` as the nearest whole number, which is below 1e15.
inline std::uint64_t scaled(double size, double unit) {
  return std::bit_cast<std::uint64_t>((size * unit) + no_fraction) -
         std::bit_cast<std::uint64_t>(no_fraction);
}

/// Whether `scaled` loses nothing. No two decimals of up to 15 digits are the same double, so its digits are
/// then the shortest spelling, once the zeros at both ends are gone.
inline bool has_places(double size, double unit) {
  return (((size * unit) + no_fraction) - no_fraction) / unit == size;
}

/// `05`, then a point and 3, 6 or 9 digits if the value needs them.
inline char* print_seconds(char* out, std::uint64_t ns_of_minute) {
  const auto all_ms = static_cast<std::uint32_t>(ns_of_minute / ns_per_ms);
  const std::uint32_t seconds = all_ms / 1000;
  const std::uint32_t ms = all_ms - (seconds * 1000);
  constexpr std::uint64_t pattern = 0x3030'302E'3030;  // 00.000
  store(out, pattern | (of_four[seconds] >> 16) | (std::uint64_t{of_four[ms]} << 16));
  const auto rest = static_cast<std::uint32_t>(ns_of_minute) - (all_ms * 1'000'000);
  if (rest == 0) return out + 2 + (std::size_t{ms != 0} * 4);
  out = print_three(out + 6, rest / 1000);
  return rest % 1000 == 0 ? out : print_three(out, rest % 1000);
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
  const double size = std::fabs(value);
  if (!(size < 1e8 && digits::has_places(size, 1e4))) return digits::print_any_real(out, value);
  const auto whole = static_cast<std::uint32_t>(size);
  *out = '-';
  out = digits::print_short(out + (std::bit_cast<std::uint64_t>(value) >> 63), whole);
  const std::uint32_t fraction = digits::of_four[digits::scaled(size, 1e4) - (whole * std::uint64_t{10'000})];
  digits::store(out, ((fraction | digits::zeros) << 8) | '.');
  // Counting from the low end is much the cheaper on x86-64 without its extensions.
  return out + 5 - (static_cast<unsigned>(std::countr_zero(__builtin_bswap32(fraction | 1))) / 8);
}

/// With exactly `scale` digits after the point.
char* print_decimal(char* out, Int128 unscaled, int scale);

char* print_date(char* out, std::int64_t days);

/// `09:30:00`, then 3, 6 or 9 more digits if the value needs them.
char* print_time(char* out, std::uint64_t ns_of_day);

/// Prints the values of one timestamp type. It keeps the text up to the minute, which the next value is
/// likely to share.
class TimestampPrinter {
 public:
  explicit TimestampPrinter(const Type& type);

  char* operator()(char* out, Time time) {
    std::uint64_t ticks = static_cast<std::uint64_t>(time) - minute_;
    if (ticks >= known_ticks_) [[unlikely]] {
      ticks = move_to(time);
    }
    constexpr std::size_t longest_start = 24;
    std::memcpy(out, start_.data(), longest_start);
    out = digits::print_seconds(out + start_bytes_, ticks * tick_ns_);
    *out = 'Z';
    return out + zone_bytes_;
  }

 private:
  /// Returns the ticks since the minute began.
  std::uint64_t move_to(Time time);

  std::uint64_t tick_ns_;
  std::size_t zone_bytes_;
  /// `start_` serves so many ticks from `minute_` on.
  std::uint64_t minute_ = 0;
  std::uint64_t known_ticks_ = 0;
  std::size_t start_bytes_ = 0;
  std::array<char, scalar_text_bytes> start_{};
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
