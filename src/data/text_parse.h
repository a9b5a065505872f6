#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "data/calendar.h"
#include "data/type.h"

// What text spells. Each routine takes the whole text, with no spaces around it, and gives nothing if it
// spells no such value. text_parse_quick.h has short cuts for the commonest spellings.
namespace tenon {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

/// Whether it has only ASCII letters, digits and `_`, and no digit first.
bool is_plain_name(std::string_view name);

std::string_view trim_spaces(std::string_view text);

/// `true`, `t`, `yes`, `y`, `1` and their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);

inline constexpr auto powers_of_ten = [] {
  std::array<Int128, Type::max_decimal_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

struct Scaled {
  Int128 value = 0;
  /// False if digits were rounded away.
  bool exact = true;
};

/// A number such as `-12.5` or `1e3`, times ten to the `scale`, rounded half away from zero to at most 38
/// digits.
std::optional<Scaled> parse_scaled(std::string_view text, int scale);

/// The unscaled values of an integer or decimal type, ends included.
struct ValueRange {
  Int128 least = 0;
  Int128 greatest = 0;
};
ValueRange value_range(const Type& type);

/// A value of an integer or decimal type, unscaled. A decimal is rounded; an integer may be `12.0` but not
/// `12.5`.
std::optional<Int128> parse_exact_number(std::string_view text, const Type& type);

/// The nearest double; also `nan`, `inf` and `infinity`. Digits that overflow spell nothing.
std::optional<double> parse_real(std::string_view text);

/// A date, a time of day or both, as written.
struct Moment {
  std::int64_t days = 0;
  std::int64_t clock_ns = 0;
  std::optional<std::int32_t> offset_seconds;
  bool has_clock = false;
  /// The fraction goes on below a nanosecond.
  bool was_cut = false;
};

/// `Z`, `UTC`, `+02`, `-0530` or `+05:30`, in seconds east of Greenwich.
std::optional<std::int32_t> parse_utc_offset(std::string_view text);

/// `15:04`, `15:04:05.25` or `3:04 PM`, in nanoseconds.
std::optional<std::int64_t> parse_time_of_day(std::string_view text);

/// The moment on this day that the rest of a timestamp spells: nothing, or `T` or a space, a time of day, and
/// perhaps an offset.
std::optional<Moment> parse_moment_on(CivilDate date, std::string_view rest);

/// An ISO 8601 date, perhaps with a time and an offset.
std::optional<Moment> parse_moment(std::string_view text);

/// An instant as a timestamp type holds it, cut to the type's precision; nothing if it is out of the type's
/// range.
std::optional<std::int64_t> timestamp_ticks(Int128 utc_ns, const Type& type);

/// The moment's instant. `zone` applies if it has no offset.
Int128 utc_nanoseconds(const Moment& moment, TimeZone& zone);

/// `5 minutes`, `90s`, `1h 30m`, `01:30:00` or `1 day 01:30:00`, in nanoseconds. Months and years have no
/// length.
std::optional<std::int64_t> parse_interval(std::string_view text);

}  // namespace tenon
