// Flink's SUM and AVG keep the type of their argument, so that is widened first.

#include "base/names.h"
#include "flink/refusal.h"
#include "flink/value.h"

namespace tenon::flink {
namespace {

using expr::AggregateKind;

std::string_view aggregate_function(const expr::Aggregate& aggregate, bool is_over) {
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
    case AggregateKind::first:
    case AggregateKind::last:
    case AggregateKind::list:
      if (!is_over)
        refuse("The aggregate first, last or list in a GROUP BY", "Flink's groups do not go by event time.");
      break;
    case AggregateKind::set:
      if (aggregate.argument->type.is_nested())
        refuse("The aggregate set", "Flink sorts nested values by other rules.");
      break;
  }
  return "ARRAY_AGG";
}

/// From an array of the values in time order, NULLs included.
Value picked_from(const expr::Aggregate& aggregate, const std::string& array) {
  const std::string values =
      fmt::format("ARRAY_REMOVE({}, {})", array, null_value(aggregate.argument->type).sql);
  if (aggregate.kind == AggregateKind::first) return {values + "[1]"};
  if (aggregate.kind == AggregateKind::last) return {fmt::format("ARRAY_REVERSE({})[1]", values)};
  const bool is_set = aggregate.kind == AggregateKind::set;
  return {is_set ? fmt::format("ARRAY_SORT(ARRAY_DISTINCT({}))", values) : values};
}

std::string aggregate_operand(const expr::Aggregate& aggregate, const Value& argument,
                              std::string_view function) {
  if (!aggregate.argument) return "*";
  const Type& type = aggregate.argument->type;
  if (aggregate.kind == AggregateKind::count_if) return fmt::format("CASE WHEN {} THEN 1 END", argument.sql);
  if (function == "COUNT") return argument.sql;
  if (function == "ARRAY_AGG") return exact(without_clock(argument), type).sql;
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
  if (function == "ARRAY_AGG") {
    if (aggregate.kind != AggregateKind::set) script.note(Difference::tied_values);
    const std::string array =
        fmt::format("ARRAY_AGG({}){}", aggregate_operand(aggregate, argument, function), over);
    // With no keys, a group may have no rows.
    const std::string none = null_value(aggregate.argument->type).sql;
    return picked_from(aggregate, over.empty() ? fmt::format("COALESCE({}, ARRAY[{}])", array, none) : array);
  }
  const bool is_approximate = aggregate.kind == AggregateKind::approx_count_distinct;
  if (is_approximate && over.empty()) script.note(Difference::exact_distinct);
  if (aggregate.type.kind() == Kind::real) script.note(Difference::double_sums);
  const bool is_distinct =
      aggregate.distinct || is_approximate || aggregate.kind == AggregateKind::count_distinct;
  if (is_distinct && !over.empty() && script.is_batch()) {
    refuse("DISTINCT in an aggregate join",
           "Flink has it only in a streaming job. Give each input a WATERMARK, and read it from one file or "
           "a topic.");
  }
  return {fmt::format("{}({}{}{}){}", function, is_distinct ? "DISTINCT " : "",
                      aggregate_operand(aggregate, argument, function),
                      function == "PERCENTILE" ? ", 0.5" : "", over)};
}

Value aggregate_of_one(const expr::Aggregate& aggregate, const Value& argument) {
  const std::string_view function = aggregate_function(aggregate, /*is_over=*/true);
  const std::string operand = aggregate_operand(aggregate, argument, function);
  if (function == "ARRAY_AGG") return picked_from(aggregate, fmt::format("ARRAY[{}]", operand));
  if (function == "COUNT") return {fmt::format("CASE WHEN {} IS NULL THEN 0 ELSE 1 END", operand)};
  if (function.ends_with("_POP")) return {fmt::format("CASE WHEN {} IS NOT NULL THEN 0e0 END", operand)};
  return function.ends_with("_SAMP") ? null_value(aggregate.type) : Value{operand};
}

}  // namespace tenon::flink
