#include <algorithm>
#include <array>

#include "base/names.h"
#include "data/text_parse.h"
#include "data/text_parse_cursor.h"
#include "data/text_parse_quick.h"

namespace tenon {
namespace {

struct Clock {
  int hours = 0;
  /// The minutes, the seconds and their fraction.
  std::int64_t rest_ns = 0;
  bool was_cut = false;

  std::int64_t nanoseconds() const { return (hours * ns_per_hour) + rest_ns; }
};

void take_fraction(TextCursor& cursor, Clock& clock) {
  TextCursor ahead = cursor;
  if ((!ahead.take('.') && !ahead.take(',')) || !is_digit(ahead.peek())) return;
  std::int64_t place_ns = ns_per_second;
  for (const char digit : ahead.take_while(is_digit)) {
    place_ns /= 10;
    clock.rest_ns += place_ns * (digit - '0');
    if (place_ns == 0 && digit != '0') clock.was_cut = true;
  }
  cursor = ahead;
}

/// What follows the hours: `:04` or `:04:05.25`; in ISO 8601's basic form, the same with no colons.
bool take_minutes_on(TextCursor& cursor, Clock& clock, bool basic) {
  int minutes = 0;
  int seconds = 0;
  if ((!basic && !cursor.take(':')) || !cursor.take_number(2, 2, minutes)) return false;
  if (basic ? is_digit(cursor.peek()) : cursor.take(':')) {
    if (!cursor.take_number(2, 2, seconds)) return false;
    take_fraction(cursor, clock);
  }
  clock.rest_ns += (minutes * ns_per_minute) + (seconds * ns_per_second);
  return minutes < 60 && seconds < 60;
}

bool take_half_of_day(TextCursor& cursor, Clock& clock) {
  TextCursor ahead = cursor;
  ahead.take_spaces();
  const std::string_view word = ahead.take_letters();
  if (word.size() != 2) return true;
  const bool afternoon = same_name(word, "pm");
  if (!afternoon && !same_name(word, "am")) return true;
  if (clock.hours < 1 || clock.hours > 12) return false;
  clock.hours = (clock.hours % 12) + (afternoon ? 12 : 0);
  cursor = ahead;
  return true;
}

/// Up to 24:00, the end of the day.
std::optional<Clock> take_clock(TextCursor& cursor, bool may_be_basic) {
  Clock clock;
  if (!cursor.take_number(1, 2, clock.hours)) return std::nullopt;
  const bool basic = may_be_basic && is_digit(cursor.peek());
  if (!take_minutes_on(cursor, clock, basic) || !take_half_of_day(cursor, clock)) return std::nullopt;
  if (clock.nanoseconds() > ns_per_day) return std::nullopt;
  return clock;
}

std::optional<std::int64_t> unit_ns(std::string_view word) {
  struct Unit {
    std::int64_t ns;
    std::array<std::string_view, 5> names;
  };
  static constexpr std::array<Unit, 8> units = {{
      {1, {"ns", "nsec", "nsecs", "nanosecond", "nanoseconds"}},
      {ns_per_us, {"us", "usec", "usecs", "microsecond", "microseconds"}},
      {ns_per_ms, {"ms", "msec", "msecs", "millisecond", "milliseconds"}},
      {ns_per_second, {"s", "sec", "secs", "second", "seconds"}},
      {ns_per_minute, {"m", "min", "mins", "minute", "minutes"}},
      {ns_per_hour, {"h", "hr", "hrs", "hour", "hours"}},
      {ns_per_day, {"d", "day", "days"}},
      {7 * ns_per_day, {"w", "week", "weeks"}},
  }};
  if (word.empty()) return std::nullopt;
  for (const Unit& unit : units) {
    if (std::ranges::any_of(unit.names, [&](std::string_view name) { return same_name(name, word); })) {
      return unit.ns;
    }
  }
  return std::nullopt;
}

/// `1.5 hours` or `100:30:00`, with no sign.
std::optional<Int128> take_span(TextCursor& cursor) {
  const std::string_view number = cursor.take_while([](char c) { return is_digit(c) || c == '.'; });
  const auto billionths = parse_scaled(number, 9);
  if (!billionths || billionths->value > Int128{end_of_time} * ns_per_second) return std::nullopt;
  const Int128 whole = billionths->value / ns_per_second;
  const Int128 fraction = billionths->value % ns_per_second;
  if (cursor.peek() == ':') {
    Clock clock;
    if (number.find('.') != std::string_view::npos || !take_minutes_on(cursor, clock, false)) {
      return std::nullopt;
    }
    return (whole * ns_per_hour) + clock.rest_ns;
  }
  cursor.take_spaces();
  const auto unit = unit_ns(cursor.take_letters());
  if (!unit) return std::nullopt;
  return (whole * *unit) + (fraction * *unit / ns_per_second);
}

}  // namespace

std::optional<std::int32_t> parse_utc_offset(std::string_view text) {
  TextCursor cursor(text);
  const bool west = cursor.take('-');
  if (!west && !cursor.take('+')) {
    if (same_name(text, "z") || same_name(text, "utc") || same_name(text, "gmt")) return 0;
    return std::nullopt;
  }
  Clock clock;
  if (!cursor.take_number(2, 2, clock.hours) || clock.hours > 23) return std::nullopt;
  if (!cursor.at_end() && !take_minutes_on(cursor, clock, is_digit(cursor.peek()))) return std::nullopt;
  if (!cursor.at_end() || clock.rest_ns % ns_per_second != 0) return std::nullopt;
  const auto seconds = static_cast<std::int32_t>(clock.nanoseconds() / ns_per_second);
  return west ? -seconds : seconds;
}

std::optional<std::int64_t> parse_time_of_day(std::string_view text) {
  TextCursor cursor(text);
  const auto clock = take_clock(cursor, false);
  if (!clock || !cursor.at_end() || clock->hours == 24) return std::nullopt;
  return clock->nanoseconds();
}

std::optional<Moment> parse_moment_on(CivilDate date, std::string_view rest) {
  if (!is_valid(date)) return std::nullopt;
  Moment moment{.days = days_from_civil(date)};
  if (rest.empty()) return moment;
  TextCursor cursor(rest);
  const bool has_t = cursor.take('T') || cursor.take('t');
  if (!has_t && !cursor.take_spaces()) return std::nullopt;
  const auto clock = take_clock(cursor, has_t);
  if (!clock) return std::nullopt;
  moment.has_clock = true;
  moment.clock_ns = clock->nanoseconds();
  moment.was_cut = clock->was_cut;
  if (cursor.at_end()) return moment;
  cursor.take_spaces();
  moment.offset_seconds = parse_utc_offset(cursor.rest());
  if (!moment.offset_seconds) return std::nullopt;
  return moment;
}

std::optional<Moment> parse_moment(std::string_view text) {
  TextCursor cursor(text);
  CivilDate date;
  if (!cursor.take_number(4, 4, date.year)) return std::nullopt;
  const char mark = cursor.peek();
  const bool basic = !cursor.take('-') && !cursor.take('/');
  const std::size_t least_digits = basic ? 2 : 1;
  if (!cursor.take_number(least_digits, 2, date.month) || (!basic && !cursor.take(mark)) ||
      !cursor.take_number(least_digits, 2, date.day)) {
    return std::nullopt;
  }
  return parse_moment_on(date, cursor.rest());
}

Int128 utc_nanoseconds(const Moment& moment, TimeZone& zone) {
  const std::int64_t local = (moment.days * seconds_per_day) + (moment.clock_ns / ns_per_second);
  const std::int64_t utc = moment.offset_seconds ? local - *moment.offset_seconds : zone.to_utc(local);
  return (Int128{utc} * ns_per_second) + (moment.clock_ns % ns_per_second);
}

std::optional<std::int64_t> timestamp_ticks(Int128 utc_ns, const Type& type) {
  const std::int64_t tick_ns = type.tick_ns();
  const Int128 first = Int128{tick_ns == 1 ? first_nanosecond_day : first_day} * ns_per_day;
  const Int128 end = Int128{(tick_ns == 1 ? last_nanosecond_day : last_day) + 1} * ns_per_day;
  if (utc_ns < first || utc_ns >= end) return std::nullopt;
  const auto step_ns =
      static_cast<std::int64_t>(quick::powers_of_ten[static_cast<std::size_t>(9 - type.precision())]);
  const auto narrow = static_cast<std::int64_t>(utc_ns);
  const auto steps = narrow == utc_ns ? floor_div(narrow, step_ns)
                                      : static_cast<std::int64_t>(floor_div<Int128>(utc_ns, step_ns));
  return steps * (tick_ns == 1 ? step_ns : step_ns / ns_per_us);
}

std::optional<std::int64_t> parse_interval(std::string_view text) {
  TextCursor cursor(text);
  Int128 total = 0;
  bool negative = false;
  do {
    // A sign holds up to the next space: `-1h30m` is one amount, and `-1 day 02:00:00` two.
    if (cursor.take_spaces()) negative = false;
    if (cursor.take('-')) {
      negative = true;
    } else if (cursor.take('+')) {
      negative = false;
    }
    const auto span = take_span(cursor);
    if (!span) return std::nullopt;
    total += negative ? -*span : *span;
    if (total <= start_of_time || total > end_of_time) return std::nullopt;
  } while (!cursor.at_end());
  return static_cast<std::int64_t>(total);
}

}  // namespace tenon
