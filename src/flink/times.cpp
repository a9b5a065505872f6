// The functions and operators of times. An interval is a count of nanoseconds.

#include <algorithm>
#include <array>

#include "base/names.h"
#include "base/time.h"
#include "flink/recipe.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

constexpr auto time_recipes = std::to_array<Recipe>({
    {"year", "t", "YEAR($0)"},
    {"quarter", "t", "QUARTER($0)"},
    {"month", "t", "MONTH($0)"},
    {"week", "t", "WEEK($0)"},
    {"day", "t", "DAYOFMONTH($0)"},
    {"hour", "t", "HOUR($0)"},
    {"minute", "t", "MINUTE($0)"},
    {"second", "t", "SECOND($0)"},
    {"dayofweek", "t", "DAYOFWEEK($0) - 1", Grip::sum},
    {"isodow", "t", "MOD(DAYOFWEEK($0) + 5, 7) + 1", Grip::sum},
    {"dayofyear", "t", "DAYOFYEAR($0)"},
    {"+", "di", "TIMESTAMPADD(DAY, @1, $0)"},
    {"+", "id", "TIMESTAMPADD(DAY, @0, $1)"},
    {"-", "di", "TIMESTAMPADD(DAY, -@1, $0)"},
    {"-", "dd", "TIMESTAMPDIFF(DAY, $1, $0)"},
    {"add_months", "ti", "TIMESTAMPADD(MONTH, @1, $0)"},
    {"epoch_ms", "i", "CAST(TO_TIMESTAMP_LTZ($0, 3) AS TIMESTAMP(3))"},
    {"to_timestamp", "i", "CAST(TO_TIMESTAMP_LTZ($0, 0) AS TIMESTAMP(3))"},
    {"epoch", "v", "#0 / 1e9", Grip::product},
    {"epoch_ms", "v", "#0 / 1000000", Grip::product},
    {"epoch_us", "v", "#0 / 1000", Grip::product},
    {"epoch_ns", "v", "#0"},
});

struct Unit {
  std::string_view name;
  std::string_view sql;
  std::int64_t seconds = 0;
  std::int64_t months = 0;
};

constexpr auto time_units = std::to_array<Unit>({{"year", "YEAR", 0, 12},
                                                 {"quarter", "QUARTER", 0, 3},
                                                 {"month", "MONTH", 0, 1},
                                                 {"day", "DAY", 86'400},
                                                 {"hour", "HOUR", 3600},
                                                 {"minute", "MINUTE", 60},
                                                 {"second", "SECOND", 1}});

std::string unit_name(const expr::Expr& call) {
  std::string name = lower_case(constant_text(*call.arguments[0]).value_or(""));
  if (name.ends_with('s')) name.pop_back();
  return name;
}

const Unit& unit_of(const expr::Expr& call) {
  const auto* unit = std::ranges::find(time_units, unit_name(call), &Unit::name);
  if (unit == time_units.end())
    refuse_call(call, "The unit must be year, quarter, month, day, hour, minute or second.");
  return *unit;
}

std::string floor_sql(const Value& time, const Unit& unit) {
  return fmt::format("FLOOR(CAST({} AS TIMESTAMP(0)) TO {})", time.sql, unit.sql);
}

/// Unix time with so many digits of the fraction. EXTRACT has only whole seconds.
std::string epoch_sql(const Value& time, std::size_t digits) {
  return fmt::format(
      "(EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP(0))) * 1{1} + CAST(DATE_FORMAT(CAST({0} AS TIMESTAMP(9)), "
      "'{2}') "
      "AS BIGINT))",
      time.sql, std::string(digits, '0'), std::string(digits, 'S'));
}

Value boundaries_crossed(const expr::Expr& call, const Value& from, const Value& to) {
  if (const std::string name = unit_name(call); name == "millisecond" || name == "microsecond") {
    const std::size_t digits = name == "millisecond" ? 3 : 6;
    return {fmt::format("{} - {}", epoch_sql(to, digits), epoch_sql(from, digits)), Grip::sum};
  }
  const Unit& unit = unit_of(call);
  const auto number = [&](const Value& time) {
    return unit.months > 0 ? fmt::format("(YEAR({0}) * 12 + MONTH({0}) - 1) / {1}", time.sql, unit.months)
                           : fmt::format("EXTRACT(EPOCH FROM {}) / {}", floor_sql(time, unit), unit.seconds);
  };
  return {fmt::format("{} - {}", number(to), number(from)), Grip::sum};
}

std::int64_t constant_span_ns(const expr::Expr& call, std::size_t argument) {
  const std::optional<std::int64_t> span_ns = constant_word(*call.arguments[argument]);
  if (!span_ns) refuse_call(call, "The interval must be a constant.");
  return *span_ns;
}

Value formatted_time(const expr::Expr& call, const Values& arguments) {
  constexpr auto codes = std::to_array<std::pair<char, std::string_view>>({{'Y', "yyyy"},
                                                                           {'y', "yy"},
                                                                           {'m', "MM"},
                                                                           {'d', "dd"},
                                                                           {'j', "DDD"},
                                                                           {'H', "HH"},
                                                                           {'I', "hh"},
                                                                           {'M', "mm"},
                                                                           {'S', "ss"},
                                                                           {'g', "SSS"},
                                                                           {'f', "SSSSSS"},
                                                                           {'F', "yyyy-MM-dd"},
                                                                           {'T', "HH:mm:ss"},
                                                                           {'%', "%"}});
  const std::size_t time = call.arguments[0]->type.is_instant() ? 0 : 1;
  if (call.arguments.size() != 2) refuse_call(call, "Flink has no equal of it.");
  const std::string_view format = constant_text(*call.arguments[1 - time]).value_or("%");
  std::string pattern;
  bool is_quoted = false;
  for (std::size_t at = 0; at < format.size(); ++at) {
    // Java takes letters and brackets for codes, unless they are in quotes.
    const bool is_plain = std::string_view("% -/:.,'").find(format[at]) != std::string_view::npos;
    if (format[at] != '\'' && std::exchange(is_quoted, !is_plain) == is_plain) pattern += '\'';
    if (format[at] != '%') {
      pattern.append(format[at] == '\'' ? 2 : 1, format[at]);
      continue;
    }
    const char letter = ++at < format.size() ? format[at] : ' ';
    const auto* code = std::ranges::find(codes, letter, [](const auto& known) { return known.first; });
    if (code == codes.end() || pattern.ends_with(code->second.front()))
      refuse_call(call, "Of the codes, Flink has %Y %y %m %d %j %H %I %M %S %g %f %F and %T.");
    pattern += code->second;
  }
  return {fmt::format("DATE_FORMAT({}, {})", arguments[time].sql,
                      text_sql(is_quoted ? pattern + '\'' : pattern))};
}

Value time_arithmetic(const expr::Expr& call, const Values& arguments) {
  const std::size_t time = call.arguments[0]->type.is_instant() ? 0 : 1;
  const Type& other = call.arguments[1 - time]->type;
  if (other.is_timestamp())
    return {fmt::format("{} - {}", epoch_sql(arguments[0], 9), epoch_sql(arguments[1], 9)), Grip::sum};
  if (call.arguments[time]->type.kind() == Kind::date && other.kind() == Kind::time) {
    return {fmt::format("CAST(CONCAT(CAST({} AS STRING), ' ', CAST({} AS STRING)) AS {})",
                        arguments[time].sql, arguments[1 - time].sql, type_sql(call.type))};
  }
  if (!call.type.is_timestamp()) refuse_call(call, "Flink computes with times of day by other rules.");
  const std::int64_t span_ns = constant_span_ns(call, 1 - time);
  return {
      shifted_sql(without_clock(arguments[time]).within(Grip::sum), call.name == "-" ? -span_ns : span_ns),
      Grip::sum};
}

}  // namespace

Value time_value(const expr::Expr& call, const Values& arguments) {
  const std::string& name = call.name;
  if (Value value = follow_recipe(time_recipes, name, call, arguments); !value.sql.empty()) return value;
  const auto has_time = [&](std::size_t i) {
    return i < arguments.size() &&
           (call.arguments[i]->type.is_instant() || call.arguments[i]->type.kind() == Kind::time);
  };
  if ((name == "+" || name == "-") && (has_time(0) || has_time(1))) return time_arithmetic(call, arguments);
  if (name == "strftime") return formatted_time(call, arguments);
  if (arguments.empty() || !call.arguments.back()->type.is_instant()) return {};
  if (name == "date_trunc") return {.sql = floor_sql(arguments[1], unit_of(call)), .is_loose = true};
  if (name == "date_diff") return boundaries_crossed(call, arguments[1], arguments[2]);
  if (name == "date_diff_within") {
    const std::int64_t span_ns = constant_span_ns(call, 0);
    const std::string time = without_clock(arguments[1]).within(Grip::sum);
    return {fmt::format("{} BETWEEN {} AND {}", arguments[2].within(Grip::sum), shifted_sql(time, -span_ns),
                        shifted_sql(time, span_ns)),
            Grip::comparison};
  }
  if (name == "epoch") return {epoch_sql(arguments[0], 6) + " / 1e6", Grip::product};
  if (name == "epoch_ms") return {epoch_sql(arguments[0], 3)};
  if (name == "epoch_us") return {epoch_sql(arguments[0], 6)};
  if (name == "epoch_ns") return {epoch_sql(arguments[0], 9)};
  return {};
}

}  // namespace tenon::flink
