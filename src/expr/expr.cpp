#include "expr/expr.h"

#include <fmt/core.h>

#include "base/names.h"
#include "data/compare.h"
#include "data/text.h"
#include "expr/routine.h"

namespace tenon::expr {
namespace {

template <class T>
ExprPtr constant_of(Type type, T value) {
  auto one_row = make_column(std::move(type));
  one_row->append_value(value);
  return constant(std::move(one_row));
}

// Null if the number has an exponent, or too many digits.
ExprPtr exact_constant(std::string_view text) {
  const std::size_t point = text.find('.');
  const std::size_t scale = point == std::string_view::npos ? 0 : text.size() - point - 1;
  if (scale > Type::max_decimal_digits || text.find_first_of("eE") != std::string_view::npos) return nullptr;
  const auto parsed = parse_scaled(text, static_cast<int>(scale));
  if (!parsed) return nullptr;
  const Int128 value = parsed->value;
  if (point == std::string_view::npos && range_of(Type::integer()).holds(value)) {
    return integer_constant(static_cast<std::int64_t>(value));
  }
  const auto digits =
      std::ranges::upper_bound(powers_of_ten, value < 0 ? -value : value) - powers_of_ten.begin();
  const int whole = std::max(static_cast<int>(digits) - static_cast<int>(scale), 0);
  return constant_of(decimal_type(whole, static_cast<int>(scale)), value);
}

bool reads_columns(const Expr& expression) {
  // From the right, where a long chain such as a + b + c has its short branches.
  return expression.form == Expr::Form::column ||
         std::any_of(expression.arguments.rbegin(), expression.arguments.rend(),
                     [](const ExprPtr& argument) { return reads_columns(*argument); });
}

ExprPtr folded(Expr expression) {
  if (!reads_columns(expression)) {
    std::vector<RowError> errors;
    ColumnPtr value = evaluate(expression, {.rows = 1}, errors);
    if (errors.empty()) return constant(std::move(value));
  }
  return std::make_shared<const Expr>(std::move(expression));
}

}  // namespace

ExprPtr column(std::size_t index, Type type, std::string name, std::string table) {
  return std::make_shared<const Expr>(Expr{.form = Expr::Form::column,
                                           .type = std::move(type),
                                           .name = std::move(name),
                                           .table = std::move(table),
                                           .column = index});
}

ExprPtr constant(ColumnPtr one_row) {
  return std::make_shared<const Expr>(Expr{.type = one_row->type, .value = std::move(one_row)});
}

ExprPtr null_constant(Type type) { return constant(null_column(std::move(type), 1)); }

ExprPtr boolean_constant(bool value) { return constant_of<std::uint8_t>(Type::boolean(), value ? 1 : 0); }

ExprPtr integer_constant(std::int64_t value) { return constant_of(Type::integer(), value); }

ExprPtr interval_constant(std::int64_t span_ns) { return constant_of(Type::interval(), span_ns); }

ExprPtr string_constant(std::string_view value) {
  auto one_row = make_column(Type::string());
  one_row->append_text(value);
  return constant(std::move(one_row));
}

ExprPtr number_constant(std::string_view digits) {
  if (ExprPtr exact = exact_constant(digits)) return exact;
  auto one_row = make_column(Type::real());
  if (!append_parsed(*one_row, digits)) {
    throw TypeError(fmt::format("'{}' is not a number that DOUBLE can hold.", printable(digits)));
  }
  return constant(std::move(one_row));
}

ExprPtr make_call(std::string_view name, Type type, std::vector<ExprPtr> arguments, Routine routine) {
  return folded({.form = Expr::Form::call,
                 .type = std::move(type),
                 .name = std::string(name),
                 .arguments = std::move(arguments),
                 .routine = std::make_shared<const Routine>(std::move(routine))});
}

void check_constants(const Expr& expression) {
  if (expression.form != Expr::Form::call) return;
  if (!reads_columns(expression)) {
    std::vector<RowError> errors;
    evaluate(expression, {.rows = 1}, errors);
    if (!errors.empty()) throw TypeError(errors.front().message + ".");
  }
  for (const ExprPtr& argument : expression.arguments) {
    check_constants(*argument);
    if (expression.routine->is_lazy) break;
  }
}

void for_each_column(const Expr& expression, FunctionRef<void(std::size_t)> visit) {
  if (expression.form == Expr::Form::column) visit(expression.column);
  for (const ExprPtr& argument : expression.arguments) for_each_column(*argument, visit);
}

ExprPtr replace_columns(const ExprPtr& expression, FunctionRef<ExprPtr(const Expr& column)> replacement) {
  if (expression->form == Expr::Form::column) return replacement(*expression);
  if (expression->form == Expr::Form::constant) return expression;
  Expr copy = *expression;
  for (ExprPtr& argument : copy.arguments) argument = replace_columns(argument, replacement);
  return folded(std::move(copy));
}

bool same_expression(const Expr& a, const Expr& b) {
  if (a.form != b.form || a.type != b.type) return false;
  if (a.form == Expr::Form::column) return a.column == b.column;
  if (a.form == Expr::Form::constant) return std::is_eq(compare_values(*a.value, 0, *b.value, 0));
  return a.name == b.name &&
         std::ranges::equal(a.arguments, b.arguments,
                            [](const ExprPtr& x, const ExprPtr& y) { return same_expression(*x, *y); });
}

bool can_fail(const Expr& expression) {
  if (expression.form != Expr::Form::call) return false;
  return expression.routine->fails == Fails::sometimes ||
         std::ranges::any_of(expression.arguments,
                             [](const ExprPtr& argument) { return can_fail(*argument); });
}

}  // namespace tenon::expr
