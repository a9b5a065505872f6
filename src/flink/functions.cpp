// The functions of texts, numbers and nested values.

#include <algorithm>
#include <array>

#include "base/names.h"
#include "flink/recipe.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

constexpr auto function_recipes = std::to_array<Recipe>({
    {"nullif", "..", "NULLIF($0, $1)"},
    {"lower", "s", "LOWER($0)"},
    {"upper", "s", "UPPER($0)"},
    {"reverse", "s", "REVERSE($0)"},
    {"length", "s", "CHAR_LENGTH($0)"},
    {"trim", "s", "TRIM($0)"},
    {"trim", "ss", "BTRIM($0, $1)"},
    {"ltrim", "s", "LTRIM($0)"},
    {"ltrim", "ss", "LTRIM($0, $1)"},
    {"rtrim", "s", "RTRIM($0)"},
    {"rtrim", "ss", "RTRIM($0, $1)"},
    {"lpad", "s+", "LPAD($0, $1, ' ')"},
    {"lpad", "s+c", "LPAD($0, $1, $2)"},
    {"rpad", "s+", "RPAD($0, $1, ' ')"},
    {"rpad", "s+c", "RPAD($0, $1, $2)"},
    {"repeat", "s+", "REPEAT($0, $1)"},
    {"substring", "s+", "SUBSTRING($0, $1)"},
    {"substring", "si",
     "SUBSTRING($0, GREATEST(CASE WHEN #1 < 0 THEN CHAR_LENGTH($0) + @1 + 1 ELSE @1 END, 1))"},
    {"substring", "s++", "SUBSTRING($0, $1, $2)"},
    // A negative length counts back from the start.
    {"substring", "s+i", "SUBSTRING($0, GREATEST($1 + LEAST(@2, 0), 1), ABS(GREATEST(@2, 1 - $1)))"},
    {"left", "s+", "LEFT($0, $1)"},
    {"left", "si", "LEFT($0, CASE WHEN #1 < 0 THEN CHAR_LENGTH($0) + @1 ELSE @1 END)"},
    {"right", "s+", "RIGHT($0, $1)"},
    {"right", "si", "RIGHT($0, CASE WHEN #1 < 0 THEN CHAR_LENGTH($0) + @1 ELSE @1 END)"},
    {"replace", "scs", "REPLACE($0, $1, $2)"},
    {"replace", "sss", "CASE WHEN #1 = '' AND #2 IS NOT NULL THEN $0 ELSE REPLACE($0, $1, $2) END"},
    {"split_part", "sc+", "CASE WHEN #0 IS NOT NULL THEN COALESCE(SPLIT_INDEX($0, $1, $2 - 1), '') END"},
    {"string_split", "sc", "SPLIT($0, $1)"},
    {"strpos", "ss", "POSITION(#1 IN #0)"},
    {"contains", "ss", "POSITION(#1 IN #0) > 0", Grip::comparison},
    {"starts_with", "ss", "STARTSWITH($0, $1)"},
    {"ends_with", "ss", "ENDSWITH($0, $1)"},
    {"regexp_matches", "ss", "REGEXP($0, $1)"},
    {"regexp_full_match", "ss", "REGEXP($0, CONCAT('\\A(?:', $1, ')\\z'))"},
    {"regexp_extract", "sc", "CASE WHEN #0 IS NOT NULL THEN COALESCE(REGEXP_EXTRACT($0, $1, 0), '') END"},
    {"regexp_extract", "sci", "CASE WHEN #0 IS NOT NULL THEN COALESCE(REGEXP_EXTRACT($0, $1, @2), '') END"},
    {"abs", "n", "ABS($0)"},
    {"abs", "v", "ABS($0)"},
    {"sign", "n", "SIGN($0)"},
    {"round", "n", "ROUND($0, 0)"},
    {"round", "ni", "ROUND($0, @1)"},
    {"trunc", "n", "TRUNCATE($0, 0)"},
    {"trunc", "ni", "TRUNCATE($0, @1)"},
    {"floor", "n", "FLOOR($0)"},
    {"ceil", "n", "CEIL($0)"},
    {"sqrt", "n", "SQRT($0)"},
    {"pow", "nn", "POWER($0, $1)"},
    {"exp", "n", "EXP($0)"},
    {"ln", "n", "LN($0)"},
    {"log10", "n", "LOG10($0)"},
    {"log2", "n", "LOG2($0)"},
    {"log", "nn", "LOG($0, $1)"},
    {"sin", "n", "SIN($0)"},
    {"cos", "n", "COS($0)"},
    {"tan", "n", "TAN($0)"},
    {"asin", "n", "ASIN($0)"},
    {"acos", "n", "ACOS($0)"},
    {"atan", "n", "ATAN($0)"},
    {"atan2", "nn", "ATAN2($0, $1)"},
    {"radians", "n", "RADIANS($0)"},
    {"degrees", "n", "DEGREES($0)"},
    {"subscript", "a+", "#0[$1]"},
    {"subscript", "ai", "#0[CASE WHEN #1 < 0 THEN CARDINALITY($0) + @1 + 1 WHEN #1 > 0 THEN @1 END]"},
    {"subscript", "m.", "#0[$1]"},
    {"element", "a", "ELEMENT($0)"},
    {"cardinality", ".", "CARDINALITY($0)"},
    {"array_contains", "a.", "CASE WHEN #1 IS NOT NULL THEN ARRAY_CONTAINS($0, $1) END"},
    {"array_to_string", "as", "ARRAY_JOIN(CAST($0 AS ARRAY<STRING>), $1)"},
    {"map_keys", "m", "MAP_KEYS($0)"},
    {"map_values", "m", "MAP_VALUES($0)"},
});

std::vector<std::string> texts_of(const Values& values) {
  std::vector<std::string> texts;
  for (const Value& value : values) texts.push_back(value.sql);
  return texts;
}

Value field_value(const expr::Expr& call, const Value& row) {
  const std::span<const Field> fields = call.arguments[0]->type.children();
  const std::size_t index = find_field(fields, constant_text(*call.arguments[1]).value()).value();
  if (!row.fields.empty()) return row.fields[index];
  return {fmt::format("{}.{}", row.within(Grip::atom), name_sql(fields[index].name))};
}

Value row_value(const expr::Expr& call, const Values& arguments) {
  // The names that may stand between the values are in the type.
  const std::size_t step = arguments.size() / call.type.children().size();
  Value row;
  for (std::size_t i = step - 1; i < arguments.size(); i += step)
    row.fields.push_back(without_clock(arguments[i]));
  row.sql = fmt::format("CAST(ROW({}) AS {})", joined(texts_of(row.fields)), type_sql(call.type));
  return row;
}

// Flink's is NULL if any argument is, so each NULL gives way to another argument.
Value extreme_value(const expr::Expr& call, const Values& arguments) {
  std::vector<std::string> order = texts_of(arguments);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < order.size(); ++i) {
    parts.push_back(fmt::format("COALESCE({})", joined(order)));
    std::ranges::rotate(order, order.begin() + 1);
  }
  return {.sql = fmt::format("{}({})", call.name == "least" ? "LEAST" : "GREATEST", joined(parts)),
          .is_loose = true};
}

Value like_value(const expr::Expr& call, const Values& arguments) {
  const bool has_escape = arguments.size() == 3;
  if (!has_escape && constant_text(*call.arguments[1]).value_or("\\").find('\\') != std::string_view::npos)
    refuse_call(call,
                "Flink may take a backslash for an escape. Use a constant pattern with none, or ESCAPE.");
  const auto side = [&](std::size_t i) {
    return call.name == "ilike" ? fmt::format("LOWER({})", arguments[i].sql)
                                : arguments[i].within(Grip::atom);
  };
  return {fmt::format("{} LIKE {}{}", side(0), side(1), has_escape ? " ESCAPE " + arguments[2].sql : ""),
          Grip::comparison};
}

Value concatenation(const expr::Expr& call, const Values& arguments, Script& script) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type& type = call.arguments[i]->type;
    parts.push_back(type.kind() == Kind::string
                        ? arguments[i].sql
                        : cast_value(arguments[i], type, Type::string(), false, script).sql);
  }
  // Flink's CONCAT is NULL if a part is, and its CONCAT_WS skips those.
  if (call.name == "concat") parts.insert(parts.begin(), "''");
  return {fmt::format("{}({})", call.name == "||" ? "CONCAT" : "CONCAT_WS", joined(parts))};
}

bool replaces_all_with_text(const expr::Expr& call) {
  return call.arguments.size() == 4 && constant_text(*call.arguments[3]) == "g" &&
         constant_text(*call.arguments[2]).value_or("$").find_first_of("$\\") == std::string_view::npos;
}

}  // namespace

Value function_value(const expr::Expr& call, const Values& arguments, Script& script) {
  const std::string& name = call.name;
  const std::vector<std::string> texts = texts_of(arguments);
  if (name.starts_with("regexp")) script.note(Difference::patterns);
  if (name == "field") return field_value(call, arguments[0]);
  if (name == "row" || name == "named_row") return row_value(call, arguments);
  if (name == "array") return {.sql = fmt::format("ARRAY[{}]", joined(texts)), .is_loose = true};
  if (name == "coalesce" || name == "ifnull") {
    return {.sql = fmt::format("COALESCE({})", joined(texts)),
            .is_loose = std::ranges::all_of(arguments, &Value::is_loose)};
  }
  if (name == "in") {
    return {fmt::format("{} IN ({})", arguments[0].within(Grip::sum), joined(std::span(texts).subspan(1))),
            Grip::comparison};
  }
  if (name == "greatest" || name == "least") return extreme_value(call, arguments);
  if (name == "like" || name == "ilike") return like_value(call, arguments);
  if ((name == "||" && call.type.kind() == Kind::string) || name == "concat" || name == "concat_ws")
    return concatenation(call, arguments, script);
  if (name == "regexp_replace" && replaces_all_with_text(call))
    return {fmt::format("REGEXP_REPLACE({})", joined(std::span(texts).first(3)))};
  if (Value value = follow_recipe(function_recipes, name, call, arguments); !value.sql.empty()) return value;
  refuse_call(call, fmt::format("Flink has no equal of {} with these arguments.", printable(name)));
}

}  // namespace tenon::flink
