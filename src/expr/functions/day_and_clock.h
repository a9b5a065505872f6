#pragma once

#include "data/calendar.h"
#include "expr/routine.h"

namespace tenon::expr {

/// An instant, as calendars and clocks show it in UTC.
struct DayAndClock {
  std::int64_t days = 0;
  std::int64_t clock_ns = 0;

  /// A date or a timestamp. A time of day falls on day 0, and both parts of an interval have its sign.
  static DayAndClock of(const Row& row, std::size_t argument) {
    const Type& type = row.column(argument).type;
    const std::int64_t ticks = row.integer(argument);
    if (type.kind() == Kind::date) return {ticks, 0};
    if (!type.is_timestamp()) return {ticks / ns_per_day, ticks % ns_per_day};
    if (type.tick_ns() == 1) return {floor_div(ticks, ns_per_day), floor_mod(ticks, ns_per_day)};
    constexpr std::int64_t us_per_day = ns_per_day / ns_per_us;
    return {floor_div(ticks, us_per_day), floor_mod(ticks, us_per_day) * ns_per_us};
  }

  Int128 nanoseconds() const { return (Int128{days} * ns_per_day) + clock_ns; }
  CivilDate date() const { return civil_from_days(days); }
  std::int64_t day_of_year() const { return days - days_from_civil({date().year, 1, 1}) + 1; }
  /// 1 for Monday, 7 for Sunday.
  int iso_weekday() const { return day_of_week(days - 1) + 1; }
  /// A week belongs to the year that has its Thursday.
  int iso_year() const { return thursday().date().year; }
  std::int64_t iso_week() const { return (thursday().day_of_year() + 6) / 7; }
  DayAndClock thursday() const { return {days + 4 - iso_weekday(), 0}; }
};

}  // namespace tenon::expr
