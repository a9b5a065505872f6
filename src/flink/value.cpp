// Constants and operators.

#include "flink/value.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/names.h"
#include "data/text.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

using expr::Expr;

struct Infix {
  std::string_view function;
  std::string_view text;
  Grip grip;
};

constexpr auto infixes = std::to_array<Infix>({
    {"or", " OR ", Grip::or_},
    {"and", " AND ", Grip::and_},
    {"=", " = ", Grip::comparison},
    {"<>", " <> ", Grip::comparison},
    {"<", " < ", Grip::comparison},
    {"<=", " <= ", Grip::comparison},
    {">", " > ", Grip::comparison},
    {">=", " >= ", Grip::comparison},
    {"is_not_distinct", " IS NOT DISTINCT FROM ", Grip::comparison},
    {"+", " + ", Grip::sum},
    {"-", " - ", Grip::sum},
    {"*", " * ", Grip::product},
    {"/", " / ", Grip::product},
    {"//", " / ", Grip::product},
    {"%", " % ", Grip::product},
});

Value real_value(double number) {
  if (std::isnan(number)) return {"CAST('NaN' AS DOUBLE)"};
  if (std::isinf(number)) return {fmt::format("CAST('{}Infinity' AS DOUBLE)", number < 0 ? "-" : "")};
  const std::string digits = fmt::format("{}", number);
  return {digits.find('e') == std::string::npos ? digits + "e0" : digits,
          number < 0 ? Grip::sum : Grip::atom};
}

Value nested_constant(const Column& column, std::size_t row) {
  std::vector<std::string> parts;
  const auto add = [&](const Column& part, std::size_t at) {
    parts.push_back(exact(constant_value(part, at), part.type).sql);
  };
  if (column.type.kind() == Kind::row) {
    for (const auto& field : column.children) add(*field, row);
    return {fmt::format("CAST(ROW({}) AS {})", joined(parts), type_sql(column.type))};
  }
  if (column.length(row) == 0) refuse("An empty array or map", "Flink has no way to write one.");
  const bool is_map = column.type.kind() == Kind::map;
  for (std::size_t i = 0; i < column.length(row); ++i) {
    if (!is_map) add(*column.children[0], column.offsets[row] + i);
    for (std::size_t part = 0; is_map && part < 2; ++part)
      add(*column.children[0]->children[part], column.offsets[row] + i);
  }
  return {fmt::format("{}[{}]", is_map ? "MAP" : "ARRAY", joined(parts))};
}

void check_arithmetic(const Expr& call) {
  // Past 38 digits Flink gives up those of the fraction, down to six.
  constexpr int safe_scale = 6;
  const Type& type = call.type;
  if (type.kind() == Kind::decimal && type.precision() == Type::max_decimal_digits &&
      type.scale() > safe_scale)
    refuse_call(call, "Flink would round the result. Cast the operands to fewer digits.");
  if (call.name == "%" && type.kind() == Kind::real) refuse_call(call, "Flink has no remainder of a DOUBLE.");
  if (type.kind() == Kind::interval &&
      (call.name == "/" || std::ranges::any_of(call.arguments, [](const expr::ExprPtr& argument) {
         return argument->type.kind() == Kind::real || argument->type.kind() == Kind::decimal;
       })))
    refuse_call(call, "An interval can only be multiplied by an integer.");
}

Value infix_value(const Expr& call, const Infix& infix, Values arguments, Script& script) {
  const bool is_arithmetic = infix.grip >= Grip::sum;
  if (is_arithmetic) {
    check_arithmetic(call);
    script.note(Difference::arithmetic);
    const auto is_wide = [&](std::size_t i) {
      return !arguments[i].is_loose && call.arguments[i]->type == call.type;
    };
    // Flink computes in the type of the operands, and INT overflows early.
    const bool is_whole = call.type.kind() == Kind::integer || call.type.kind() == Kind::interval;
    if (is_whole && !is_wide(0) && !is_wide(1))
      arguments[0] = {fmt::format("CAST({} AS {})", arguments[0].sql, type_sql(call.type))};
  } else if (call.arguments[0]->type.is_nested() && call.arguments[0]->name != "comparable" &&
             call.arguments[1]->name != "comparable") {
    refuse_call(call, "Flink compares nested values by other rules. Compare their parts.");
  }
  const auto tighter = static_cast<Grip>(static_cast<int>(infix.grip) + 1);
  std::string sql = arguments[0].within(infix.grip == Grip::comparison ? tighter : infix.grip);
  for (std::size_t i = 1; i < arguments.size(); ++i)
    sql.append(infix.text).append(arguments[i].within(tighter));
  return {sql, infix.grip, is_arithmetic && (call.type.kind() == Kind::decimal || call.name == "%")};
}

Value case_value(const Values& arguments) {
  std::string sql = "CASE";
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2)
    sql += fmt::format(" WHEN {} THEN {}", arguments[i].sql, arguments[i + 1].sql);
  return {.sql = fmt::format("{} ELSE {} END", sql, arguments.back().sql), .is_loose = true};
}

Value call_value(const Expr& call, Values arguments, Script& script) {
  const std::string& name = call.name;
  if (name == "comparable") {
    script.note(Difference::arithmetic);
    return arguments[0];
  }
  if (name == "cast" || name == "try_cast")
    return cast_value(arguments[0], call.arguments[0]->type, call.type, name == "try_cast", script);
  if (Value time = time_value(call, arguments); !time.sql.empty()) {
    if (!call.type.is_instant() || name == "date_trunc") script.note(Difference::early_times);
    return time;
  }
  if (const auto* infix = std::ranges::find(infixes, name, &Infix::function); infix != infixes.end())
    return infix_value(call, *infix, std::move(arguments), script);
  if (name == "case" || name == "if") return case_value(arguments);
  if (name == "not") return {"NOT " + arguments[0].within(Grip::atom), Grip::not_};
  if (name == "negate") return {"-" + arguments[0].within(Grip::atom), Grip::sum, true};
  if (name == "is_null" || name == "is_not_null")
    return {arguments[0].within(Grip::sum) + (name == "is_null" ? " IS NULL" : " IS NOT NULL"),
            Grip::comparison};
  return function_value(call, arguments, script);
}

}  // namespace

Value value_of(const Expr& expression, std::span<const Value> columns, Script& script) {
  if (expression.type.kind() == Kind::time) script.note(Difference::time_of_day);
  if (expression.form == Expr::Form::column) return columns[expression.column];
  if (expression.form == Expr::Form::constant) return constant_value(*expression.value, 0);
  Values arguments;
  for (const expr::ExprPtr& argument : expression.arguments)
    arguments.push_back(value_of(*argument, columns, script));
  Value value = call_value(expression, std::move(arguments), script);
  // Some functions repeat their arguments, which nesting multiplies.
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  if (value.sql.size() > most_bytes)
    refuse_call(expression, "It grows too long. Compute a part of it in a view.");
  return value;
}

Value constant_value(const Column& column, std::size_t row) {
  if (column.is_null(row)) return null_value(column.type);
  if (column.type.is_nested()) return nested_constant(column, row);
  std::string text = column.type.kind() == Kind::interval ? std::to_string(column.values<std::int64_t>()[row])
                                                          : value_text(column, row);
  switch (column.type.kind()) {
    case Kind::boolean: return {text == "true" ? "TRUE" : "FALSE"};
    case Kind::real: return real_value(column.values<double>()[row]);
    case Kind::string: return {.sql = text_sql(text), .is_loose = true};
    case Kind::date: return {fmt::format("DATE '{}'", text)};
    case Kind::time: return {fmt::format("TIME '{}'", text)};
    case Kind::timestamp:
    case Kind::timestamptz:
      std::ranges::replace(text, 'T', ' ');
      std::erase(text, 'Z');
      return {.sql = fmt::format("TIMESTAMP '{}'", text), .is_loose = true};
    default: return {text, text.starts_with('-') ? Grip::sum : Grip::atom, true};
  }
}

Value null_value(const Type& type) { return {fmt::format("CAST(NULL AS {})", type_sql(type))}; }

Value exact(const Value& value, const Type& type) {
  return value.is_loose ? Value{fmt::format("CAST({} AS {})", value.sql, type_sql(type))} : value;
}

Value without_clock(const Value& value) {
  if (!value.clock.empty() && value.clock == value.sql)
    return {fmt::format("CAST({} AS TIMESTAMP(3))", value.sql)};
  Value plain = value;
  plain.clock.clear();
  return plain;
}

void refuse_call(const Expr& call, std::string_view why) {
  refuse("The expression " + printable(expr::to_sql(call), 200), why);
}

std::optional<std::int64_t> constant_word(const Expr& value) {
  const bool is_word = value.type.kind() == Kind::integer || value.type.kind() == Kind::interval;
  if (value.form != Expr::Form::constant || !is_word || value.value->is_null(0)) return std::nullopt;
  return value.value->values<std::int64_t>()[0];
}

std::optional<std::string_view> constant_text(const Expr& value) {
  if (value.form != Expr::Form::constant || value.type.kind() != Kind::string || value.value->is_null(0))
    return std::nullopt;
  return value.value->text(0);
}

}  // namespace tenon::flink
