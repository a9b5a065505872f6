#include "flink/recipe.h"

#include <fmt/core.h>

#include <algorithm>

namespace tenon::flink {
namespace {

bool fits_letter(char letter, const expr::ExprPtr& argument) {
  const Type& type = argument->type;
  switch (letter) {
    case 's': return type.kind() == Kind::string;
    case 'i': return type.kind() == Kind::integer;
    case 'n': return type.is_number();
    case 't': return type.is_instant();
    case 'd': return type.kind() == Kind::date;
    case 'v': return type.kind() == Kind::interval;
    case 'a': return type.kind() == Kind::array;
    case 'm': return type.kind() == Kind::map;
    case '+': return constant_word(*argument).value_or(0) > 0;
    case 'c': return !constant_text(*argument).value_or("").empty();
    default: return true;
  }
}

std::string filled_recipe(std::string_view sql, const expr::Expr& call, const Values& arguments) {
  std::string text;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    const char mark = sql[at];
    if (mark != '$' && mark != '#' && mark != '@') {
      text += mark;
      continue;
    }
    const auto index = static_cast<std::size_t>(sql[++at] - '0');
    const Value& argument = arguments[index];
    if (mark == '@' && !constant_word(*call.arguments[index])) {
      text += fmt::format("CAST({} AS INT)", argument.sql);
    } else {
      text += mark == '$' ? argument.sql : argument.within(Grip::atom);
    }
  }
  return text;
}

}  // namespace

Value follow_recipe(std::span<const Recipe> recipes, std::string_view function, const expr::Expr& call,
                    const Values& arguments) {
  for (const Recipe& recipe : recipes) {
    if (recipe.function != function || !std::ranges::equal(recipe.takes, call.arguments, fits_letter))
      continue;
    const Kind kind = call.type.kind();
    const bool is_loose = kind == Kind::integer || kind == Kind::decimal || call.type.is_timestamp();
    return {filled_recipe(recipe.sql, call, arguments), recipe.grip, is_loose};
  }
  return {};
}

}  // namespace tenon::flink
