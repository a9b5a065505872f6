#include "sql/binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/bounds.h"
#include "sql/fault.h"
#include "sql/retype.h"

namespace tenon::sql {
namespace {

using Form = ast::Expression::Form;

ExprPtr bind_part(const Binder& binder, const ast::Expression& expression);

/// Aliases and computed columns are spelled out where they are used, so the parser's checks are not enough.
bool fits_bounds(const expr::Expr& value, std::size_t depth, std::size_t& parts) {
  if (depth > bounds::expression_depth || ++parts > 2 * bounds::expression_parts) return false;
  return std::ranges::all_of(
      value.arguments, [&](const ExprPtr& argument) { return fits_bounds(*argument, depth + 1, parts); });
}

/// Each view that puts a ROW into another twice doubles its type.
bool fits_bounds(const Type& type, std::size_t& fields) {
  return ++fields <= bounds::type_fields && std::ranges::all_of(type.children(), [&](const Field& field) {
    return fits_bounds(field.type, fields);
  });
}

ExprPtr checked(ExprPtr value, Span span) {
  if (std::size_t fields = 0; !fits_bounds(value->type, fields)) {
    fail(span,
         fmt::format("This value has more than {} nested fields, which is the limit.", bounds::type_fields));
  }
  if (std::size_t parts = 0; !fits_bounds(*value, 1, parts)) {
    fail(span,
         "With the aliases and computed columns that it names spelled out, this expression is past the "
         "limit of size or depth. Compute a part of it in a subquery.");
  }
  at(span, [&] { expr::check_constants(*value); });
  return value;
}

ExprPtr as_condition(const ExprPtr& value, Span span) {
  if (value->type.kind() != Kind::boolean && value->type.kind() != Kind::null) {
    fail(span, fmt::format("A condition must be true or false, but this is {}. Compare it with something.",
                           printable(value->type.name())));
  }
  return expr::cast(value, Type::boolean());
}

Symbol field_of(const Symbol& row, const ast::Name& name) {
  const Type& type = row.value->type;
  std::string spelling = name.text;
  if (type.kind() == Kind::row) {
    if (const auto index = find_field(type.children(), name.text)) spelling = type.children()[*index].name;
  }
  ExprPtr value =
      at(name.span, [&] { return expr::call("field", {row.value, expr::string_constant(spelling)}); });
  return {.table = row.name, .name = std::move(spelling), .value = std::move(value)};
}

void refuse_self_comparison(const Binder& binder, const ast::Expression& comparison,
                            std::span<const ExprPtr> operands) {
  const ast::Expression& name = *comparison.arguments[1];
  if (comparison.arguments[0]->form != Form::name || name.form != Form::name) return;
  if (!expr::same_expression(*operands[0], *operands[1])) return;
  const Symbol column = binder.resolve(name.path);
  std::string hint = " One of the two should be a column of the other input.";
  for (const Symbol& other : binder.symbols) {
    if (same_name(other.name, column.name) && !other.table.empty() && other.table != column.table) {
      hint = fmt::format(" Did you mean {} on one side?", printable(other.full_name()));
    }
  }
  fail(comparison.span, fmt::format("This compares {} with itself.{}", printable(column.full_name()), hint));
}

bool has_months(const ast::Expression& expression) {
  return expression.form == Form::interval && expression.duration.months != 0;
}

/// `time + INTERVAL '1' MONTH` and its kin, or null if it is not that.
ExprPtr bind_month_shift(const Binder& binder, const ast::Expression& call) {
  const bool adds = call.calls("+");
  if (!adds && !call.calls("-")) return nullptr;
  const std::size_t at_interval = adds && has_months(*call.arguments[0]) ? 0 : 1;
  if (!has_months(*call.arguments[at_interval])) return nullptr;
  const Duration& shift = call.arguments[at_interval]->duration;
  ExprPtr time = bind_part(binder, *call.arguments[1 - at_interval]);
  return at(call.span, [&] {
    time = expr::call("add_months", {time, expr::integer_constant(adds ? shift.months : -shift.months)});
    return shift.span_ns == 0 ? time : expr::call(call.text, {time, expr::interval_constant(shift.span_ns)});
  });
}

ExprPtr bind_aggregate_argument(const Binder& binder, const ast::Expression& call) {
  if (call.arguments.size() > 1 || (call.arguments.empty() && call.text != "count")) {
    fail(call.span, fmt::format("{} takes one argument.", call.text));
  }
  Binder inner = binder;
  inner.aggregates = nullptr;
  inner.preferred = {};
  const bool counts_rows = call.arguments.empty() || call.arguments.front()->form == Form::star;
  if (counts_rows && (call.text != "count" || call.distinct)) {
    fail(call.span, "Only count(*) takes a star. Name a column.");
  }
  ExprPtr argument = counts_rows ? nullptr : inner.bind(*call.arguments.front());
  if (call.filter) {
    // Every aggregate skips NULLs.
    argument =
        expr::call("case", {inner.bind_condition(*call.filter),
                            argument ? argument : expr::boolean_constant(true), expr::null_constant()});
  }
  if (argument && reads_from(*argument, binder.aggregates->first_column)) {
    fail(call.span, "An aggregate can't stand inside another. Compute the inner one in a subquery.");
  }
  return argument;
}

bool is_same_aggregate(const AggregateCall& a, const AggregateCall& b) {
  const auto is_plain = [](const ast::Expression& call) {
    return !call.within && (call.arguments.empty() || call.arguments.front()->form != Form::star ||
                            call.arguments.front()->path.empty());
  };
  const ExprPtr& first = a.aggregate.argument;
  const ExprPtr& second = b.aggregate.argument;
  return is_plain(*a.call) && is_plain(*b.call) && a.aggregate.kind == b.aggregate.kind &&
         a.aggregate.distinct == b.aggregate.distinct &&
         (first && second ? expr::same_expression(*first, *second) : first == second);
}

ExprPtr bind_aggregate(const Binder& binder, const ast::Expression& call) {
  if (binder.aggregates == nullptr) {
    fail(call.span,
         fmt::format("The aggregate {} can't stand here: only in SELECT, HAVING or ORDER BY, and not "
                     "inside another aggregate.",
                     call.text));
  }
  const ExprPtr argument = bind_aggregate_argument(binder, call);
  AggregateCall wanted = {.call = &call};
  try {
    wanted.aggregate = expr::make_aggregate(call.text, argument, call.distinct);
  } catch (const UsageError& error) {
    if (argument) retype_blank(binder, *argument, Type::integer());
    fail(call.span, error.what());
  }
  std::vector<AggregateCall>& calls = binder.aggregates->calls;
  std::size_t index = 0;
  while (index < calls.size() && !is_same_aggregate(calls[index], wanted)) ++index;
  if (index == limits::columns) fail_past_limit(call.span, limits::columns, "aggregates in this query");
  if (index == calls.size()) calls.push_back(wanted);
  return expr::column(binder.aggregates->first_column + index, wanted.aggregate.type, call.text);
}

ExprPtr bind_call(const Binder& binder, const ast::Expression& call) {
  if (expr::is_aggregate_name(call.text)) return bind_aggregate(binder, call);
  if (call.distinct || call.filter) {
    fail(call.span,
         fmt::format("DISTINCT and FILTER belong to aggregates, and {} is none.", in_quotes(call.text)));
  }
  if (call.text == "unnest")
    fail(call.span, "UNNEST stands in FROM, as in FROM t, UNNEST(t.tags) AS u (tag).");
  if (ExprPtr shifted = bind_month_shift(binder, call)) return shifted;

  std::vector<ExprPtr> arguments;
  for (const ast::ExpressionPtr& argument : call.arguments) arguments.push_back(bind_part(binder, *argument));
  if (is_comparison(call)) {
    if (binder.refuses_self_comparison) refuse_self_comparison(binder, call, arguments);
    if (!call.text.starts_with('>') && call.text != "<" && call.text != "<=") {
      retype_for_equality(binder, arguments[0], arguments[1]);
    }
  }
  try {
    return expr::call(call.text, arguments);
  } catch (const UsageError& error) {
    retype_blank_among(binder, call.text, arguments);
    fail(call.span, error.what() + inferred_text_note(binder, call.text, arguments));
  }
}

ExprPtr bind_part(const Binder& binder, const ast::Expression& expression) {
  switch (expression.form) {
    case Form::name: return binder.resolve(expression.path).value;
    case Form::star: fail(expression.span, "A star can stand only by itself in SELECT, or in count(*).");
    case Form::null: return expr::null_constant();
    case Form::boolean: return expr::boolean_constant(expression.text == "true");
    case Form::number: return at(expression.span, [&] { return expr::number_constant(expression.text); });
    case Form::string: return expr::string_constant(expression.text);
    case Form::interval:
      if (has_months(expression)) {
        fail(expression.span,
             "Months and years have no fixed length, so they can only be added to a time or "
             "taken from one. Use days here.");
      }
      return expr::interval_constant(expression.duration.span_ns);
    case Form::call: return bind_call(binder, expression);
    case Form::cast:
    case Form::try_cast: break;
  }
  const ExprPtr value = bind_part(binder, *expression.arguments.front());
  const auto convert = expression.form == Form::cast ? expr::cast : expr::try_cast;
  return at(expression.span, [&] { return convert(value, expression.type); });
}

void add_conjuncts(const ast::Expression& condition, std::vector<const ast::Expression*>& parts) {
  if (!condition.calls("and")) return parts.push_back(&condition);
  for (const ast::ExpressionPtr& part : condition.arguments) add_conjuncts(*part, parts);
}

}  // namespace

ExprPtr Binder::bind(const ast::Expression& expression) const {
  return checked(bind_part(*this, expression), expression.span);
}

ExprPtr Binder::bind_condition(const ast::Expression& expression) const {
  return as_condition(bind(expression), expression.span);
}

Symbol Binder::resolve(std::span<const ast::Name> path) const {
  const bool names_table = path.size() > 1 && has_table(symbols, path[0].text);
  const Symbol* column = names_table ? find_symbol(symbols, path[0].text, path[1]) : nullptr;
  const std::size_t first_field = column != nullptr ? 2 : 1;
  for (const std::span<const Symbol> names : {preferred, symbols, aliases}) {
    if (column == nullptr) column = find_symbol(names, "", path[0]);
  }
  if (column == nullptr || (path.size() > 1 && first_field == 1 && !column->value->type.is_nested())) {
    if (names_table) fail_no_column(symbols, path[0].text, path[1]);
    if (path.size() == 1) fail_no_column(symbols, "", path[0]);
    if (column == nullptr) fail_no_table(symbols, path[0]);
  }
  Symbol result = *column;
  for (const ast::Name& field : path.subspan(first_field)) result = field_of(result, field);
  return result;
}

Binder binder_for(const Graph& graph, const Relation& input) {
  return {.graph = &graph, .symbols = input.symbols, .origins = graph.facts(input.node).origins};
}

ExprPtr bind_constant(const ast::Expression& expression) {
  const ExprPtr value = Binder().bind(expression);
  return is_constant(*value) ? value : expr::constant(constant_value(*value, expression.span));
}

std::int64_t bind_span_ns(const ast::Expression& expression, std::string_view what) {
  std::optional<std::int64_t> span_ns;
  if (expression.form != Form::name) span_ns = constant_word(*bind_constant(expression), Kind::interval);
  if (!span_ns)
    fail(expression.span, fmt::format("{} must be an interval, such as 5m or INTERVAL '5' MINUTE.", what));
  return *span_ns;
}

std::vector<const ast::Expression*> conjuncts_of(const ast::ExpressionPtr& condition) {
  std::vector<const ast::Expression*> parts;
  if (condition) add_conjuncts(*condition, parts);
  return parts;
}

bool is_comparison(const ast::Expression& expression) {
  return expression.arguments.size() == 2 &&
         std::ranges::any_of(std::array{"=", "<>", "<", "<=", ">", ">=", "is_not_distinct"},
                             [&](std::string_view comparison) { return expression.calls(comparison); });
}

}  // namespace tenon::sql
