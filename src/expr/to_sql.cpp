#include <fmt/core.h>

#include "base/names.h"
#include "data/text.h"
#include "data/text_parse.h"
#include "expr/routine.h"

namespace tenon::expr {
namespace {

/// How tightly an operator holds its operands.
enum class Grip : std::uint8_t { none, or_, and_, not_, comparison, concatenation, sum, product, sign, atom };

struct Operator {
  std::string_view function;
  std::string_view text;
  Grip grip;
};

constexpr auto operators = std::to_array<Operator>({
    {"or", " OR ", Grip::or_},
    {"and", " AND ", Grip::and_},
    {"not", "NOT ", Grip::not_},
    {"=", " = ", Grip::comparison},
    {"<>", " <> ", Grip::comparison},
    {"<", " < ", Grip::comparison},
    {"<=", " <= ", Grip::comparison},
    {">", " > ", Grip::comparison},
    {">=", " >= ", Grip::comparison},
    {"is_not_distinct", " IS NOT DISTINCT FROM ", Grip::comparison},
    {"is_null", " IS NULL", Grip::comparison},
    {"is_not_null", " IS NOT NULL", Grip::comparison},
    {"like", " LIKE ", Grip::comparison},
    {"ilike", " ILIKE ", Grip::comparison},
    {"in", " IN ", Grip::comparison},
    {"||", " || ", Grip::concatenation},
    {"+", " + ", Grip::sum},
    {"-", " - ", Grip::sum},
    {"*", " * ", Grip::product},
    {"/", " / ", Grip::product},
    {"//", " // ", Grip::product},
    {"%", " % ", Grip::product},
    {"negate", "-", Grip::sign},
});

std::string quoted_if_need_be(std::string_view name) {
  return is_plain_name(name) ? std::string(name) : between_quotes(name, '"');
}

std::string joined(std::size_t count, FunctionRef<std::string(std::size_t)> part) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ", ").append(part(i));
  return text;
}

std::string list_sql(std::span<const ExprPtr> expressions) {
  return joined(expressions.size(), [&](std::size_t i) { return to_sql(*expressions[i]); });
}

/// In parentheses unless it holds together at least as tightly as `needed`.
std::string sql(const Expr& expression, Grip needed);

std::string operator_sql(const Expr& expression, const Operator& written) {
  const std::span<const ExprPtr> arguments = expression.arguments;
  const auto tighter = static_cast<Grip>(static_cast<int>(written.grip) + 1);
  if (written.grip == Grip::not_ || written.grip == Grip::sign) {
    return std::string(written.text) + sql(*arguments[0], tighter);
  }
  std::string text = sql(*arguments[0], written.grip == Grip::comparison ? tighter : written.grip);
  if (written.function == "in") return fmt::format("{} IN ({})", text, list_sql(arguments.subspan(1)));
  if (written.grip == Grip::comparison && arguments.size() == 1) return text.append(written.text);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    text.append(written.grip == Grip::comparison && i == 2 ? " ESCAPE " : written.text);
    text.append(sql(*arguments[i], tighter));
  }
  return text;
}

std::string function_sql(const Expr& expression) {
  const std::string& name = expression.name;
  const std::span<const ExprPtr> arguments = expression.arguments;
  if (name == "cast" || name == "try_cast") {
    return fmt::format("{}({} AS {})", name == "cast" ? "CAST" : "TRY_CAST", to_sql(*arguments[0]),
                       expression.type.name());
  }
  if (name == "field") {
    return fmt::format("{}.{}", sql(*arguments[0], Grip::atom),
                       quoted_if_need_be(arguments[1]->value->text(0)));
  }
  if (name == "subscript")
    return fmt::format("{}[{}]", sql(*arguments[0], Grip::atom), to_sql(*arguments[1]));
  if (name == "array") return fmt::format("[{}]", list_sql(arguments));
  if (name != "case") return fmt::format("{}({})", name, list_sql(arguments));
  std::string text = "CASE";
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    text += fmt::format(" WHEN {} THEN {}", to_sql(*arguments[i]), to_sql(*arguments[i + 1]));
  }
  return fmt::format("{} ELSE {} END", text, to_sql(*arguments.back()));
}

std::string sql(const Expr& expression, Grip needed) {
  if (expression.form == Expr::Form::column)
    return (expression.table.empty() ? "" : quoted_if_need_be(expression.table) + ".") +
           quoted_if_need_be(expression.name);
  if (expression.form == Expr::Form::constant) return literal_text(*expression.value, 0);
  if (expression.name == "comparable") return sql(*expression.arguments[0], needed);
  const auto* written = std::ranges::find(operators, expression.name, &Operator::function);
  if (written == operators.end()) return function_sql(expression);
  const std::string text = operator_sql(expression, *written);
  return written->grip < needed ? fmt::format("({})", text) : text;
}

}  // namespace

std::string literal_text(const Column& column, std::size_t row) {
  if (column.is_null(row)) return "NULL";
  const auto element = [&](std::size_t i) {
    return literal_text(*column.children[0], column.offsets[row] + i);
  };
  const auto key_or_value = [&](std::size_t i) {
    return literal_text(*column.children[0]->children[i % 2], column.offsets[row] + (i / 2));
  };
  const auto field = [&](std::size_t i) {
    return between_quotes(column.type.children()[i].name, '\'') + ", " +
           literal_text(*column.children[i], row);
  };
  switch (column.type.kind()) {
    case Kind::string: return between_quotes(column.text(row), '\'');
    case Kind::date: return fmt::format("DATE '{}'", value_text(column, row));
    case Kind::time: return fmt::format("TIME '{}'", value_text(column, row));
    case Kind::timestamp: return fmt::format("TIMESTAMP '{}'", value_text(column, row));
    case Kind::timestamptz: return fmt::format("TIMESTAMPTZ '{}'", value_text(column, row));
    case Kind::interval: return span_text(column.values<std::int64_t>()[row]);
    case Kind::array: return fmt::format("[{}]", joined(column.length(row), element));
    case Kind::map: return fmt::format("map({})", joined(2 * column.length(row), key_or_value));
    case Kind::row: return fmt::format("named_row({})", joined(column.children.size(), field));
    default: return value_text(column, row);
  }
}

std::string to_sql(const Expr& expression) { return sql(expression, Grip::none); }

}  // namespace tenon::expr
