#include "sql/typed.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/fault.h"
#include "sql/relation.h"

namespace tenon::sql {
namespace {

int fraction_digits(Int128 span_ns) {
  if (span_ns % ns_per_second == 0) return 0;
  if (span_ns % ns_per_ms == 0) return 3;
  return span_ns % ns_per_us == 0 ? 6 : 9;
}

}  // namespace

bool is_column(const expr::Expr& value) { return value.form == expr::Expr::Form::column; }

bool is_among(const expr::Expr& value, std::span<const ExprPtr> candidates) {
  return std::ranges::any_of(candidates,
                             [&](const ExprPtr& other) { return expr::same_expression(value, *other); });
}

bool reads_from(const expr::Expr& value, std::size_t first) {
  bool found = false;
  expr::for_each_column(value, [&](std::size_t column) { found = found || column >= first; });
  return found;
}

ExprPtr shift_columns(const ExprPtr& value, std::ptrdiff_t by) {
  if (!value || by == 0) return value;
  return expr::replace_columns(value, [&](const expr::Expr& column) {
    return expr::column(column.column + static_cast<std::size_t>(by), column.type, column.name, column.table);
  });
}

ExprPtr conjunction(std::vector<ExprPtr> conditions) {
  std::erase_if(conditions, [](const ExprPtr& condition) {
    return !condition || (is_constant(*condition) && condition->value->values<std::uint8_t>()[0] != 0);
  });
  if (conditions.size() > 1) return expr::call("and", std::move(conditions));
  return conditions.empty() ? nullptr : conditions.front();
}

ExprPtr first_present(const ExprPtr& a, const ExprPtr& b) {
  std::vector<ExprPtr> arguments;
  for (const ExprPtr& value : {a, b}) {
    if (value->form == expr::Expr::Form::call && value->name == "coalesce") {
      arguments.insert(arguments.end(), value->arguments.begin(), value->arguments.end());
    } else {
      arguments.push_back(value);
    }
  }
  return expr::call("coalesce", std::move(arguments));
}

void make_key_type(std::span<ExprPtr> values) {
  const std::vector<ExprPtr> originals(values.begin(), values.end());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (ExprPtr other : originals) {
      // A number that has become a ROW of two parts is as exact as it can be.
      if (values[i]->type.is_nested() == originals[i]->type.is_nested())
        expr::make_comparable(values[i], other);
    }
  }
  Type type = values.front()->type;
  for (const ExprPtr& value : values) type = expr::common_type(type, value->type).value_or(type);
  for (ExprPtr& value : values) value = expr::cast(value, type);
}

ColumnPtr constant_value(const expr::Expr& value, Span span) {
  if (is_constant(value)) return value.value;
  std::vector<expr::RowError> errors;
  ColumnPtr result = expr::evaluate(value, {.rows = 1}, errors);
  if (!errors.empty()) fail(span, errors.front().message);
  return result;
}

std::optional<std::int64_t> constant_word(const expr::Expr& value, Kind kind) {
  if (!is_constant(value) || value.type.kind() != kind || value.value->is_null(0)) return std::nullopt;
  const std::int64_t word = value.value->values<std::int64_t>()[0];
  return value.type.is_uint64() && word < 0 ? std::nullopt : std::optional(word);
}

std::int64_t make_time_type(std::span<ExprPtr> times, std::span<const Int128> spans_ns) {
  int digits = 0;
  bool has_zone = false;
  for (const ExprPtr& time : times) {
    if (time->type.is_timestamp()) digits = std::max(digits, time->type.precision());
    has_zone = has_zone || time->type.kind() == Kind::timestamptz;
  }
  for (const Int128 span_ns : spans_ns) digits = std::max(digits, fraction_digits(span_ns));
  const Type type = has_zone ? Type::timestamptz(digits) : Type::timestamp(digits);
  for (ExprPtr& time : times) time = expr::cast(time, type);
  return type.tick_ns();
}

void Substitution::add(const ExprPtr& from, const ExprPtr& to) {
  if (is_column(*from)) return add(from->column, to);
  calls_.emplace_back(from, to);
}

ExprPtr Substitution::apply(const ExprPtr& value, Span span) const {
  if (!value || is_constant(*value)) return value;
  if (is_column(*value)) {
    const auto found = columns_.find(value->column);
    if (found == columns_.end())
      fail(span,
           fmt::format("The column {} {}", in_quotes(full_name(value->table, value->name)), otherwise_));
    return found->second;
  }
  for (const auto& [from, to] : calls_) {
    if (expr::same_expression(*value, *from)) return to;
  }
  auto call = std::make_shared<expr::Expr>(*value);
  for (ExprPtr& argument : call->arguments) argument = apply(argument, span);
  return call;
}

}  // namespace tenon::sql
