// Flink's SUM and AVG keep the type of their argument, so that is widened first.

#include "base/names.h"
#include "flink/refusal.h"
#include "flink/value.h"

namespace tenon::flink {
namespace {

using expr::AggregateKind;

std::string_view aggregate_function(const expr::Aggregate& aggregate, bool is_over) {
  constexpr std::string_view by_order = "Flink's aggregates do not go by event time and arrival.";
  switch (aggregate.kind) {
    case AggregateKind::count:
    case AggregateKind::count_if:
    case AggregateKind::count_distinct:
    case AggregateKind::approx_count_distinct: return "COUNT";
    case AggregateKind::sum: return "SUM";
    case AggregateKind::min: return "MIN";
    case AggregateKind::max: return "MAX";
    case AggregateKind::avg: return "AVG";
    case AggregateKind::stddev_pop: return "STDDEV_POP";
    case AggregateKind::stddev_samp: return "STDDEV_SAMP";
    case AggregateKind::var_pop: return "VAR_POP";
    case AggregateKind::var_samp: return "VAR_SAMP";
    case AggregateKind::median:
      if (!is_over && !aggregate.distinct && aggregate.type.kind() == Kind::real) return "PERCENTILE";
      refuse("The aggregate median", "Flink has its equal only in a GROUP BY, for integers and DOUBLE.");
    case AggregateKind::first: refuse("The aggregate first", by_order);
    case AggregateKind::last: refuse("The aggregate last", by_order);
    case AggregateKind::list: refuse("The aggregate list", by_order);
    case AggregateKind::set: break;
  }
  refuse("The aggregate set", "Flink has no aggregate that gives a sorted array, or an empty one.");
}

std::string aggregate_operand(const expr::Aggregate& aggregate, const Value& argument, std::string_view function) {
  if (!aggregate.argument) return "*";
  const Type& type = aggregate.argument->type;
  if (aggregate.kind == AggregateKind::count_if) return fmt::format("CASE WHEN {} THEN 1 END", argument.sql);
  if (function == "COUNT") return argument.sql;
  const bool compares = function == "MIN" || function == "MAX";
  if (compares ? type.is_nested() : !aggregate.type.is_number() && aggregate.kind != AggregateKind::sum) {
    refuse(fmt::format("The aggregate {} of {}", lower_case(function), printable(type.name())),
           "Flink's does not take that type.");
  }
  if (compares || type == aggregate.type || aggregate.type.kind() == Kind::decimal)
    return exact(without_clock(argument), type).sql;
  return fmt::format("CAST({} AS {})", argument.sql, type_sql(aggregate.type));
}

}  // namespace

Value aggregate_value(const expr::Aggregate& aggregate, const Value& argument, const std::string& over,
                      Script& script) {
  const std::string_view function = aggregate_function(aggregate, !over.empty());
  const bool is_approximate = aggregate.kind == AggregateKind::approx_count_distinct;
  if (is_approximate && over.empty()) script.note(Difference::exact_distinct);
  if (aggregate.type.kind() == Kind::real) script.note(Difference::double_sums);
  const bool is_distinct = aggregate.distinct || is_approximate || aggregate.kind == AggregateKind::count_distinct;
  return {fmt::format("{}({}{}{}){}", function, is_distinct ? "DISTINCT " : "",
                      aggregate_operand(aggregate, argument, function), function == "PERCENTILE" ? ", 0.5" : "",
                      over)};
}

Value aggregate_of_one(const expr::Aggregate& aggregate, const Value& argument) {
  const std::string_view function = aggregate_function(aggregate, /*is_over=*/true);
  const std::string operand = aggregate_operand(aggregate, argument, function);
  if (function == "COUNT") return {fmt::format("CASE WHEN {} IS NULL THEN 0 ELSE 1 END", operand)};
  if (function.ends_with("_POP")) return {fmt::format("CASE WHEN {} IS NOT NULL THEN 0e0 END", operand)};
  return function.ends_with("_SAMP") ? null_value(aggregate.type) : Value{operand};
}

}  // namespace tenon::flink
