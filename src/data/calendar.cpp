#include "data/calendar.h"

#include <date/tz.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "base/names.h"
#include "data/text_parse.h"

namespace tenon {
namespace {

// The library knows the changes that the zone files list, which end in 2037, and not the rule for later
// years.
constexpr int last_listed_year = 2037;

std::int64_t new_year_seconds(int year) { return days_from_civil({year, 1, 1}) * seconds_per_day; }

/// The last listed year that has the same calendar, and so changes its clocks on the same dates.
int listed_twin(int year) {
  const auto weekday = [](int of) { return day_of_week(days_from_civil({of, 1, 1})); };
  int twin = last_listed_year;
  while (weekday(twin) != weekday(year) || is_leap_year(twin) != is_leap_year(year)) --twin;
  return twin;
}

const date::time_zone* find_listed(std::string_view name) {
  try {
    for (const date::time_zone& zone : date::get_tzdb().zones) {
      if (same_name(zone.name(), name)) return &zone;
    }
  } catch (const std::runtime_error&) {
    return nullptr;  // The system has no zone files.
  }
  return nullptr;
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  TimeZone zone;
  if (const auto offset = parse_utc_offset(name)) {
    zone.offset_ = *offset;
    return zone;
  }
  // "localtime" is a link to the machine's zone, which must never matter.
  if (!same_name(name, "localtime")) zone.zone_ = find_listed(name);
  if (zone.zone_ == nullptr) return std::nullopt;
  zone.begin_ = zone.end_ = 0;
  return zone;
}

void TimeZone::look_up(std::int64_t utc_seconds) {
  if (zone_ == nullptr) return;
  const std::int64_t day = std::clamp(floor_div(utc_seconds, seconds_per_day), first_day, last_day);
  const int year = civil_from_days(day).year;
  const std::int64_t shift =
      year > last_listed_year ? new_year_seconds(year) - new_year_seconds(listed_twin(year)) : 0;
  const std::int64_t asked = std::clamp(utc_seconds, new_year_seconds(year), new_year_seconds(year + 1) - 1);
  const date::sys_info period = static_cast<const date::time_zone*>(zone_)->get_info(
      date::sys_seconds(std::chrono::seconds(asked - shift)));
  offset_ = period.offset.count();
  begin_ = std::max(period.begin.time_since_epoch().count() + shift, new_year_seconds(year));
  end_ = std::min(period.end.time_since_epoch().count() + shift, new_year_seconds(year + 1));
}

std::int64_t TimeZone::to_utc_near_change(std::int64_t local_seconds) {
  const auto offset_at = [this](std::int64_t instant) { return to_local(instant) - instant; };
  const std::int64_t after = offset_at(local_seconds + seconds_per_day);
  if (offset_at(local_seconds - after) == after) return local_seconds - after;
  return local_seconds - offset_at(local_seconds - seconds_per_day);
}

}  // namespace tenon
