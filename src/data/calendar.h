#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"

// The Gregorian calendar, extended backwards, and time zones. Days and seconds count from 1970-01-01.
namespace tenon {

inline constexpr std::int64_t seconds_per_day = 86'400;

inline constexpr auto month_names =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});

struct CivilDate {
  int year = 1970;
  int month = 1;  ///< From 1.
  int day = 1;    ///< From 1.

  bool operator==(const CivilDate&) const = default;
};

constexpr bool is_leap_year(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

constexpr int days_in_month(int year, int month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return 30 + ((month + (month / 8)) % 2);
}

/// Whether the day exists, in the years 1 to 9999.
constexpr bool is_valid(CivilDate date) {
  return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= days_in_month(date.year, date.month);
}

/// Years are counted from March here, which puts the leap day last and gives every five months 153 days.
constexpr std::int64_t days_from_civil(CivilDate date) {
  const std::int64_t year = date.year - (date.month < 3 ? 1 : 0);
  const std::int64_t month = date.month + (date.month < 3 ? 9 : -3);
  const std::int64_t centuries = floor_div<std::int64_t>(year, 100);
  const std::int64_t leap_days = (year >> 2) - centuries + (centuries >> 2);
  return (year * 365) + leap_days + (((153 * month) + 2) / 5) + date.day - 719'469;
}

/// For any day within a million years.
constexpr CivilDate civil_from_days(std::int64_t days) {
  // In quarters of a day, centuries and years each have one length.
  const std::int64_t quarters = (4 * (days + 719'468)) + 3;
  const std::int64_t century = floor_div<std::int64_t>(quarters, 146'097);
  const auto in_century = static_cast<unsigned>(quarters - (century * 146'097)) | 3U;
  const auto year = static_cast<int>((century * 100) + (in_century / 1461));
  const auto day_of_year = static_cast<int>(in_century % 1461 / 4);
  const int month = ((5 * day_of_year) + 2) / 153;
  const int day = day_of_year - (((153 * month) + 2) / 5) + 1;
  return month < 10 ? CivilDate{year, month + 3, day} : CivilDate{year + 1, month - 9, day};
}

/// The range of DATE, and of TIMESTAMP to microseconds.
inline constexpr std::int64_t first_day = days_from_civil({1, 1, 1});
inline constexpr std::int64_t last_day = days_from_civil({9999, 12, 31});

/// The range of TIMESTAMP to nanoseconds.
inline constexpr std::int64_t first_nanosecond_day = days_from_civil({1678, 1, 1});
inline constexpr std::int64_t last_nanosecond_day = days_from_civil({2261, 12, 31});

/// 0 for Sunday.
constexpr int day_of_week(std::int64_t days) { return static_cast<int>(((days % 7) + 11) % 7); }

/// A zone of the system's database, or a fixed offset; by default UTC.
///
/// It is a value, and remembers the last period that it looked up: give each thread a copy of its own.
class TimeZone {
 public:
  TimeZone() = default;

  /// `UTC`, `Europe/Berlin` in any case, or an offset such as `+02:00`.
  static std::optional<TimeZone> find(std::string_view name);

  bool is_utc() const { return zone_ == nullptr && offset_ == 0; }

  /// What clocks in the zone show at an instant.
  std::int64_t to_local(std::int64_t utc_seconds) {
    if (utc_seconds < begin_ || utc_seconds >= end_) look_up(utc_seconds);
    return utc_seconds + offset_;
  }

  /// The instant at which clocks in the zone show a time. As in DuckDB and PostgreSQL, a time that they show
  /// twice is the later instant, and one that they skip has the offset from before the change.
  std::int64_t to_utc(std::int64_t local_seconds) {
    const std::int64_t guess = local_seconds - offset_;
    if (guess - seconds_per_day >= begin_ && guess + seconds_per_day < end_) return guess;
    return to_utc_near_change(local_seconds);
  }

 private:
  void look_up(std::int64_t utc_seconds);
  std::int64_t to_utc_near_change(std::int64_t local_seconds);

  /// The library's zone, whose header is heavy.
  const void* zone_ = nullptr;
  /// The offset holds from `begin_` up to `end_`.
  std::int64_t offset_ = 0;
  std::int64_t begin_ = start_of_time;
  std::int64_t end_ = end_of_time;
};

}  // namespace tenon
