#include <fmt/core.h>

#include <cmath>
#include <map>

#include "base/names.h"
#include "expr/function.h"
#include "expr/functions/day_and_clock.h"

namespace tenon::expr {
namespace {

constexpr std::int64_t ns_per_week = 7 * ns_per_day;
/// Weeks and buckets count from a Monday, as DuckDB's do.
constexpr Int128 first_monday_ns = Int128{days_from_civil({2000, 1, 3})} * ns_per_day;

/// A part of a time. One that is also a unit has a length, in months or in nanoseconds.
struct Part {
  std::string_view names;
  std::int64_t (*read)(DayAndClock);
  std::int64_t months = 0;
  std::int64_t span_ns = 0;
};

using At = DayAndClock;

constexpr auto parts = std::to_array<Part>({
    {"millennium millennia", [](At at) -> std::int64_t { return (at.date().year + 999) / 1000; }, 12'000},
    {"century centuries", [](At at) -> std::int64_t { return (at.date().year + 99) / 100; }, 1200},
    {"decade decades", [](At at) -> std::int64_t { return at.date().year / 10; }, 120},
    {"year years y yr", [](At at) -> std::int64_t { return at.date().year; }, 12},
    {"quarter quarters", [](At at) -> std::int64_t { return (at.date().month + 2) / 3; }, 3},
    {"month months mon", [](At at) -> std::int64_t { return at.date().month; }, 1},
    {"week weeks w weekofyear", [](At at) { return at.iso_week(); }, 0, ns_per_week},
    {"day days d dayofmonth", [](At at) -> std::int64_t { return at.date().day; }, 0, ns_per_day},
    {"hour hours h hr", [](At at) { return at.clock_ns / ns_per_hour; }, 0, ns_per_hour},
    {"minute minutes m min", [](At at) { return at.clock_ns / ns_per_minute % 60; }, 0, ns_per_minute},
    {"second seconds s sec", [](At at) { return at.clock_ns / ns_per_second % 60; }, 0, ns_per_second},
    {"millisecond milliseconds ms", [](At at) { return at.clock_ns % ns_per_minute / ns_per_ms; }, 0,
     ns_per_ms},
    {"microsecond microseconds us", [](At at) { return at.clock_ns % ns_per_minute / ns_per_us; }, 0,
     ns_per_us},
    {"nanosecond nanoseconds ns", [](At at) { return at.clock_ns % ns_per_minute; }, 0, 1},
    {"dayofweek dow weekday", [](At at) -> std::int64_t { return day_of_week(at.days); }},
    {"isodow", [](At at) -> std::int64_t { return at.iso_weekday(); }},
    {"dayofyear doy", [](At at) { return at.day_of_year(); }},
    {"isoyear", [](At at) -> std::int64_t { return at.iso_year(); }},
    {"yearweek", [](At at) { return (std::int64_t{at.iso_year()} * 100) + at.iso_week(); }},
});

const Part& find_part(std::string_view name) {
  std::vector<std::string> known;
  for (const Part& part : parts) {
    for (std::string_view names = part.names; !names.empty();) {
      if (same_name(known.emplace_back(next_word(names)), name)) return part;
    }
  }
  throw TypeError(fmt::format("'{}' is not a part of a time, such as 'year', 'day' or 'hour'.{}",
                              printable(name), did_you_mean(name, known)));
}

const Part& find_unit(const Request& request) {
  const std::string_view name = request.literal(0, "unit");
  const Part& part = find_part(name);
  if (part.months == 0 && part.span_ns == 0) {
    throw TypeError(
        fmt::format("\"{}\" needs a unit such as 'month' or 'hour', not '{}'.", request.name, name));
  }
  return part;
}

// `year(ts)` and `date_part('year', ts)` make the same call.
ExprPtr bind_part(std::string_view name, ExprPtr time) {
  if (same_name(name, "epoch")) return call("epoch", {std::move(time)});
  const Part& part = find_part(name);
  const Kind kind = time->type.kind();
  const bool is_days = part.span_ns == ns_per_day && kind == Kind::interval;
  if (!time->type.is_instant() && !is_days && (part.span_ns == 0 || part.span_ns >= ns_per_day)) {
    throw TypeError(fmt::format("A value of type {} has no '{}'.", time->type.name(), name));
  }
  const auto read = [&part, is_days](Row& row) {
    const DayAndClock at = DayAndClock::of(row, 0);
    row.give_integer(is_days ? at.days : part.read(at));
  };
  std::string_view names = part.names;
  return make_call(next_word(names), Type::integer(), {std::move(time)}, row_routine(read, Fails::never));
}

ExprPtr bind_date_part(Request& request) {
  return bind_part(request.literal(0, "part"), request.arguments[1]);
}
ExprPtr bind_named_part(Request& request) { return bind_part(request.name, request.arguments[0]); }

std::int64_t month_number(CivilDate date) { return (std::int64_t{date.year} * 12) + date.month - 1; }

// Keeps the day of the month, or takes the month's last.
void give_in_month(Row& row, Int128 month_number, int day, std::int64_t clock_ns) {
  if (month_number < 12 || month_number >= 10'000 * 12) return row.overflow();
  const int year = static_cast<int>(month_number) / 12;
  const int month = (static_cast<int>(month_number) % 12) + 1;
  row.give_nanoseconds(
      At{days_from_civil({year, month, std::min(day, days_in_month(year, month))}), clock_ns}.nanoseconds());
}

Int128 bucket_start(Int128 time_ns, std::int64_t width_ns, Int128 origin_ns) {
  return time_ns - floor_mod<Int128>(time_ns - origin_ns, width_ns);
}

ExprPtr bind_date_trunc(Request& request) {
  const Part& unit = find_unit(request);
  const auto truncate = [&unit](Row& row) {
    if (unit.months == 0)
      return row.give_nanoseconds(bucket_start(row.nanoseconds(1), unit.span_ns, first_monday_ns));
    give_in_month(row, month_number(At::of(row, 1).date()) / unit.months * unit.months, 1, 0);
  };
  const bool may_leave_range = unit.months > 12 || unit.span_ns == ns_per_week;
  return request.finish(request.type(1),
                        row_routine(truncate, may_leave_range ? Fails::sometimes : Fails::never));
}

// The boundaries between two times; but for weeks, as in DuckDB, the whole weeks between their days.
ExprPtr bind_date_diff(Request& request) {
  const Part& unit = find_unit(request);
  if (request.type(1).kind() == Kind::time && (unit.months != 0 || unit.span_ns >= ns_per_day)) {
    throw TypeError(fmt::format("A value of type TIME has no '{}'.", request.literal(0, "unit")));
  }
  const auto count = [&unit](Row& row) {
    const auto units = [&](At at) -> Int128 {
      if (unit.months != 0) return month_number(at.date()) / unit.months;
      return unit.span_ns >= ns_per_day
                 ? at.days
                 : (Int128{at.days} * (ns_per_day / unit.span_ns)) + (at.clock_ns / unit.span_ns);
    };
    const Int128 difference = units(At::of(row, 2)) - units(At::of(row, 1));
    row.give_exact(unit.span_ns == ns_per_week ? difference / 7 : difference);
  };
  return request.finish(Type::integer(),
                        row_routine(count, unit.span_ns == 1 ? Fails::sometimes : Fails::never));
}

void time_bucket(Row& row) {
  if (row.integer(0) <= 0) return row.fail("a bucket's width must be above zero");
  Int128 origin_ns = first_monday_ns;
  if (row.argument_count() > 2)
    origin_ns = row.nanoseconds(2) + (row.column(2).type.is_instant() ? 0 : origin_ns);
  row.give_nanoseconds(bucket_start(row.nanoseconds(1), row.integer(0), origin_ns));
}

// A timestamp that shows all the digits that its tick has.
Type full_timestamp(const Type& like, Kind kind) {
  const int precision = like.tick_ns() == 1 ? 9 : 6;
  return kind == Kind::timestamp ? Type::timestamp(precision) : Type::timestamptz(precision);
}

ExprPtr bind_time_bucket(Request& request) {
  const Type& time = request.type(1);
  return request.finish(time.is_timestamp() ? full_timestamp(time, time.kind()) : time,
                        row_routine(time_bucket, Fails::sometimes));
}

ExprPtr bind_add_months(Request& request) {
  const auto add = [](Row& row) {
    const At at = At::of(row, 0);
    give_in_month(row, row.exact(1) + month_number(at.date()), at.date().day, at.clock_ns);
  };
  return request.finish(request.type(0), row_routine(add, Fails::sometimes));
}

void last_day_of_month(Row& row) { give_in_month(row, month_number(At::of(row, 0).date()), 31, 0); }

void epoch_seconds(Row& row) {
  const std::int64_t tick_ns = row.column(0).type.tick_ns();
  if (tick_ns == ns_per_day) return row.give_real(static_cast<double>(row.integer(0) * seconds_per_day));
  const std::int64_t ticks_per_second = ns_per_second / tick_ns;
  const std::int64_t whole = row.integer(0) / ticks_per_second;
  const std::int64_t rest = row.integer(0) % ticks_per_second;
  row.give_real(static_cast<double>(whole) +
                (static_cast<double>(rest) / static_cast<double>(ticks_per_second)));
}

template <std::int64_t UnitNs>
void to_epoch(Row& row) {
  const bool is_span = row.column(0).type.kind() == Kind::interval;
  row.give_exact(is_span ? row.nanoseconds(0) / UnitNs : floor_div<Int128>(row.nanoseconds(0), UnitNs));
}

template <std::int64_t UnitNs>
void from_epoch(Row& row) {
  row.give_nanoseconds(row.exact(0) * UnitNs);
}

void from_epoch_seconds(Row& row) {
  constexpr int microsecond_digits = 6;
  if (row.column(0).type.kind() == Kind::real) {
    const double microseconds = row.real(0) * 1e6;
    return std::fabs(microseconds) < 0x1p63 ? row.give_exact(std::llround(microseconds)) : row.overflow();
  }
  const int excess = row.column(0).type.scale() - microsecond_digits;
  if (excess >= 0) return row.give_exact(rounded_div(row.exact(0), powers_of_ten[excess]));
  Int128 microseconds = 0;
  __builtin_mul_overflow(row.exact(0), powers_of_ten[-excess], &microseconds) ? row.overflow()
                                                                              : row.give_exact(microseconds);
}

template <std::int64_t UnitNs>
ExprPtr bind_to_interval(Request& request) {
  return call("*", {interval_constant(UnitNs), request.arguments[0]});
}

// From three arguments. Fails the row if there is no such day.
std::optional<std::int64_t> days_of(Row& row) {
  const auto part = [&](std::size_t i) {
    return static_cast<int>(std::clamp<std::int64_t>(row.integer(i), 0, 10'000));
  };
  const CivilDate date{part(0), part(1), part(2)};
  if (is_valid(date)) return days_from_civil(date);
  row.fail("there is no such day in the years 1 to 9999");
  return std::nullopt;
}

std::optional<std::int64_t> clock_of(Row& row, std::size_t first) {
  const std::int64_t hour = row.integer(first);
  const std::int64_t minute = row.integer(first + 1);
  const double second = row.real(first + 2);
  if (hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60) {
    return (hour * ns_per_hour) + (minute * ns_per_minute) + std::llround(second * 1e9);
  }
  row.fail("there is no such time of day");
  return std::nullopt;
}

void make_date(Row& row) {
  if (const auto days = days_of(row)) row.give_integer(*days);
}

void make_time(Row& row) {
  if (const auto clock_ns = clock_of(row, 0)) row.give_exact(*clock_ns);
}

void make_timestamp(Row& row) {
  const auto days = days_of(row);
  const auto clock_ns = days ? clock_of(row, 3) : std::nullopt;
  if (clock_ns) row.give_nanoseconds(At{*days, *clock_ns}.nanoseconds());
}

// A TIMESTAMPTZ becomes what the zone's clocks show; a TIMESTAMP is read off them.
void change_zone(Row& row, TimeZone& zone) {
  const Type& type = row.column(1).type;
  const std::int64_t ticks_per_second = ns_per_second / type.tick_ns();
  const std::int64_t seconds = floor_div(row.integer(1), ticks_per_second);
  const std::int64_t changed =
      type.kind() == Kind::timestamptz ? zone.to_local(seconds) : zone.to_utc(seconds);
  row.give_exact(row.exact(1) + (Int128{changed - seconds} * ticks_per_second));
}

ExprPtr bind_timezone(Request& request) {
  constexpr std::string_view no_zone = "is not a time zone, such as 'UTC', 'Europe/Berlin' or '+02:00'";
  if (is_literal(*request.arguments[0]) && !TimeZone::find(request.literal(0, "zone"))) {
    throw TypeError(fmt::format("'{}' {}.", printable(request.literal(0, "zone")), no_zone));
  }
  const auto run = [no_zone](const Call& call) {
    std::map<std::string_view, std::optional<TimeZone>> zones;
    return map_rows(call, [&](Row& row) {
      const auto [entry, is_new] = zones.try_emplace(row.text(0));
      if (is_new) entry->second = TimeZone::find(row.text(0));
      if (!entry->second) return row.fail(fmt::format("'{}' {}", printable(row.text(0)), no_zone));
      change_zone(row, *entry->second);
    });
  };
  const Type& time = request.type(1);
  return request.finish(time.kind() == Kind::timestamp ? Type::timestamptz(time.precision())
                                                       : Type::timestamp(time.precision()),
                        {run, Fails::sometimes});
}

constexpr auto time_table = std::to_array<Function>({
    {"date_part datepart", "STRING, temporal", bind_date_part},
    {"millennium", "temporal", bind_named_part},
    {"century", "temporal", bind_named_part},
    {"decade", "temporal", bind_named_part},
    {"year", "temporal", bind_named_part},
    {"quarter", "temporal", bind_named_part},
    {"month", "temporal", bind_named_part},
    {"week weekofyear", "temporal", bind_named_part},
    {"day dayofmonth", "temporal", bind_named_part},
    {"hour", "temporal", bind_named_part},
    {"minute", "temporal", bind_named_part},
    {"second", "temporal", bind_named_part},
    {"millisecond", "temporal", bind_named_part},
    {"microsecond", "temporal", bind_named_part},
    {"nanosecond", "temporal", bind_named_part},
    {"dayofweek weekday", "temporal", bind_named_part},
    {"isodow", "temporal", bind_named_part},
    {"dayofyear", "temporal", bind_named_part},
    {"isoyear", "temporal", bind_named_part},
    {"yearweek", "temporal", bind_named_part},
    {"date_trunc datetrunc", "STRING, TIMESTAMP", bind_date_trunc},
    {"date_diff datediff", "STRING, TIMESTAMP, TIMESTAMP", bind_date_diff},
    {"date_diff datediff", "STRING, TIME, TIME", bind_date_diff},
    {"time_bucket", "INTERVAL, DATE, INTERVAL?", bind_time_bucket},
    {"time_bucket", "INTERVAL, DATE, DATE", bind_time_bucket},
    {"time_bucket", "INTERVAL, TIMESTAMP, INTERVAL?", bind_time_bucket},
    {"time_bucket", "INTERVAL, TIMESTAMP, TIMESTAMP", bind_time_bucket},
    {"add_months", "TIMESTAMP, BIGINT", bind_add_months},
    {"last_day", "TIMESTAMP", Kind::date, last_day_of_month},
    {"timezone", "STRING, TIMESTAMP", bind_timezone},
    {"epoch", "temporal", Kind::real, epoch_seconds},
    {"epoch_ms", "temporal", Kind::integer, to_epoch<ns_per_ms>},
    {"epoch_us", "temporal", Kind::integer, to_epoch<ns_per_us>},
    {"epoch_ns", "temporal", Kind::integer, to_epoch<1>, Fails::sometimes},
    {"to_timestamp", "number", Kind::timestamptz, from_epoch_seconds, Fails::sometimes},
    {"epoch_ms make_timestamp_ms", "BIGINT", Kind::timestamp, from_epoch<ns_per_ms>, Fails::sometimes},
    {"make_timestamp", "BIGINT", Kind::timestamp, from_epoch<ns_per_us>, Fails::sometimes},
    {"make_timestamp_ns", "BIGINT",
     [](Request& request) {
       return request.finish(Type::timestamp(9), row_routine(from_epoch<1>, Fails::sometimes));
     }},
    {"make_timestamp", "BIGINT, BIGINT, BIGINT, BIGINT, BIGINT, DOUBLE", Kind::timestamp, make_timestamp,
     Fails::sometimes},
    {"make_date", "BIGINT, BIGINT, BIGINT", Kind::date, make_date, Fails::sometimes},
    {"make_time", "BIGINT, BIGINT, DOUBLE", Kind::time, make_time, Fails::sometimes},
    {"to_weeks", "number", bind_to_interval<ns_per_week>},
    {"to_days", "number", bind_to_interval<ns_per_day>},
    {"to_hours", "number", bind_to_interval<ns_per_hour>},
    {"to_minutes", "number", bind_to_interval<ns_per_minute>},
    {"to_seconds", "number", bind_to_interval<ns_per_second>},
    {"to_milliseconds", "number", bind_to_interval<ns_per_ms>},
    {"to_microseconds", "number", bind_to_interval<ns_per_us>},
});

}  // namespace

std::span<const Function> time_functions() { return time_table; }

}  // namespace tenon::expr
