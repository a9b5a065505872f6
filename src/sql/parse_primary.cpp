// Literals, names, calls, and the forms that have a syntax of their own.

#include <fmt/core.h>

#include "base/names.h"
#include "expr/aggregate.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

using ast::ExpressionPtr;
using Form = ast::Expression::Form;
using Arguments = std::vector<ExpressionPtr>;

ExpressionPtr make_literal(Form form, const Token& token) {
  return make_expression({.form = form, .span = token.span, .text = lower_case(token.text)});
}

ExpressionPtr make_interval(Span span, std::string_view text) {
  const std::optional<Duration> duration = parse_duration(text);
  if (!duration) {
    fail(span,
         fmt::format("{} is not an interval of up to 292 years. Write one as 5m, "
                     "INTERVAL '5 minutes' or INTERVAL '5' MINUTE; the short units are ns, us, ms, s, m, "
                     "h and d.",
                     in_quotes(text)));
  }
  return make_expression({.form = Form::interval, .span = span, .duration = *duration});
}

bool sees_unit(const Tokens& tokens, std::size_t ahead = 0) {
  // A short unit would be taken from an alias: INTERVAL '1 day' d.
  const Token& token = tokens.peek(ahead);
  return token.kind == TokenKind::word && token.text.size() > 2 && is_duration_unit(token.text);
}

std::string parse_unit(Tokens& tokens) {
  if (!tokens.sees(TokenKind::word) || !is_duration_unit(tokens.peek().text)) {
    tokens.fail_expected("a unit such as SECOND",
                         {"MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "MONTH"});
  }
  std::string unit = lower_case(tokens.next().text);
  if (tokens.sees("(") && tokens.sees(TokenKind::number, 1) && tokens.sees(")", 2)) {
    for (int skipped = 0; skipped < 3; ++skipped) tokens.next();
  }
  return unit;
}

/// Spells out `'1 02:30' DAY TO MINUTE`: each number has the next smaller unit.
std::string with_units(std::string_view text, std::string_view first_unit) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const std::initializer_list<std::string_view> units = {"year", "month", "day", "hour", "minute", "second"};
  std::string spelled;
  for (const auto* unit = std::ranges::find(units, first_unit); unit != units.end() && !text.empty();
       ++unit) {
    const std::size_t length = std::min(text.find_first_of(" :-"), text.size());
    spelled += fmt::format("{}{} {} ", negative ? "-" : "", text.substr(0, length), *unit);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return spelled + std::string(text);
}

ExpressionPtr parse_interval(Tokens& tokens) {
  const std::size_t begin = tokens.next().span.begin;
  if (tokens.sees("(")) {
    const ExpressionPtr count = parse_primary(tokens);
    const std::string unit = parse_unit(tokens);
    const Span span = tokens.span_from(begin);
    return make_call(span, "*", {count, make_interval(span, "1 " + unit)});
  }
  std::string text = tokens.accept("-") ? "-" : "";
  const Token& amount = tokens.next();
  text += amount.text;
  const bool is_bare_number = text.find_first_not_of("+-0123456789. ") == std::string::npos;
  if (is_bare_number || (amount.kind == TokenKind::string && sees_unit(tokens))) {
    const std::string unit = parse_unit(tokens);
    if (tokens.accept("TO")) {
      parse_unit(tokens);
      text = with_units(text, unit);
    } else {
      text += " " + unit;
    }
  }
  return make_interval(tokens.span_from(begin), text);
}

bool sees_interval(const Tokens& tokens) {
  if (!tokens.sees("INTERVAL")) return false;
  if (tokens.sees("-", 1)) return tokens.sees(TokenKind::number, 2) && sees_unit(tokens, 3);
  return tokens.sees(TokenKind::string, 1) || tokens.sees(TokenKind::number, 1) ||
         tokens.sees(TokenKind::duration, 1) || tokens.sees("(", 1);
}

bool sees_typed_literal(const Tokens& tokens) {
  if (tokens.sees("TIMESTAMP") && tokens.sees_any({"WITH", "WITHOUT"}, 1) &&
      tokens.sees_any({"TIME", "LOCAL"}, 2)) {
    return true;
  }
  if (!tokens.sees_any(
          {"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_LTZ", "TIMESTAMP_NS", "DATETIME"})) {
    return false;
  }
  const bool has_precision = tokens.sees("(", 1) && tokens.sees(TokenKind::number, 2) && tokens.sees(")", 3);
  return tokens.sees(TokenKind::string, has_precision ? 4 : 1);
}

ExpressionPtr parse_typed_literal(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  const bool has_precision = tokens.sees("(", 1);
  Type type = parse_type(tokens);
  if (!tokens.sees(TokenKind::string)) tokens.fail_expected("a time in single quotes");
  const Token& text = tokens.next();
  if (const std::size_t point = text.text.rfind('.'); point != std::string::npos && !has_precision) {
    constexpr std::size_t microsecond_digits = 6;
    const std::size_t end = std::min(text.text.find_first_not_of("0123456789", point + 1), text.text.size());
    if (type.is_timestamp() && end - point - 1 > microsecond_digits) {
      type = type.kind() == Kind::timestamp ? Type::timestamp(9) : Type::timestamptz(9);
    }
  }
  return make_expression({.form = Form::cast,
                          .span = tokens.span_from(begin),
                          .arguments = {make_string(text.span, text.text)},
                          .type = type});
}

ExpressionPtr parse_case(Tokens& tokens) {
  const Tokens::Nested nested(tokens);
  const std::size_t begin = tokens.next().span.begin;
  const ExpressionPtr subject = tokens.sees("WHEN") ? nullptr : parse_expression(tokens);
  Arguments arguments;
  do {
    tokens.expect("WHEN");
    const ExpressionPtr when = parse_expression(tokens);
    arguments.push_back(subject ? make_call(when->span, "=", {subject, when}) : when);
    tokens.expect("THEN");
    arguments.push_back(parse_expression(tokens));
  } while (tokens.sees("WHEN"));
  arguments.push_back(tokens.accept("ELSE") ? parse_expression(tokens)
                                            : make_literal(Form::null, tokens.peek()));
  tokens.expect("END");
  return make_call(tokens.span_from(begin), "case", std::move(arguments));
}

/// `{a: 1, b: 2}`, after its brace. The keys of a map are expressions, and those of a row are names.
Arguments parse_entries(Tokens& tokens, bool keys_are_names) {
  const Tokens::Nested nested(tokens);
  Arguments arguments;
  while (!tokens.accept("}")) {
    if (keys_are_names) {
      if (!tokens.sees_word() && !tokens.sees(TokenKind::string)) tokens.fail_expected("the name of a field");
      const Token& key = tokens.next();
      arguments.push_back(make_string(key.span, key.text));
    } else {
      arguments.push_back(parse_expression(tokens));
    }
    tokens.expect(":");
    arguments.push_back(parse_expression(tokens));
    if (!tokens.accept(",") && !tokens.sees("}")) tokens.fail_expected(R"("," or "}")");
  }
  return arguments;
}

/// An array, a row or a map, if one is written here.
ExpressionPtr parse_constructor(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  std::string function;
  Arguments arguments;
  if (tokens.accept("[") || tokens.accept("ARRAY", "[")) {
    function = "array";
    arguments = parse_expressions_until(tokens, "]");
  } else if (tokens.accept("{")) {
    function = "named_row";
    arguments = parse_entries(tokens, true);
  } else if (tokens.accept("MAP", "[")) {
    function = "map";
    arguments = parse_expressions_until(tokens, "]");
  } else if (tokens.accept("MAP", "{")) {
    function = "map";
    arguments = parse_entries(tokens, false);
  } else if (tokens.accept("(") || tokens.accept("ROW", "(")) {
    const bool is_row = tokens.span_from(begin).end > begin + 1;
    if (tokens.sees(")")) tokens.fail_expected("a value");
    arguments = parse_expressions_until(tokens, ")");
    if (!is_row && arguments.size() == 1) return arguments.front();
    function = "row";
  } else {
    return nullptr;
  }
  return make_call(tokens.span_from(begin), std::move(function), std::move(arguments));
}

// Each of the following reads a call's arguments, up to its closing parenthesis.

void parse_cast(Tokens& tokens, ast::Expression& call) {
  call.form = call.text == "cast" ? Form::cast : Form::try_cast;
  call.arguments = {parse_expression(tokens)};
  tokens.expect("AS");
  call.type = parse_type(tokens);
}

void parse_extract(Tokens& tokens, ast::Expression& call) {
  if (!tokens.sees_word() && !tokens.sees(TokenKind::string)) tokens.fail_expected("a part such as YEAR");
  const Token& part = tokens.next();
  tokens.expect("FROM");
  call.text = "date_part";
  call.arguments = {make_string(part.span, lower_case(part.text)), parse_expression(tokens)};
}

void parse_more_arguments(Tokens& tokens, ast::Expression& call) {
  while (tokens.accept(",")) call.arguments.push_back(parse_expression(tokens));
}

void parse_substring(Tokens& tokens, ast::Expression& call) {
  call.arguments = {parse_expression(tokens)};
  if (tokens.accept("FROM")) call.arguments.push_back(parse_expression(tokens));
  if (tokens.accept("FOR")) {
    if (call.arguments.size() == 1) {
      call.arguments.push_back(make_expression({.form = Form::number, .span = call.span, .text = "1"}));
    }
    call.arguments.push_back(parse_expression(tokens));
  }
  parse_more_arguments(tokens, call);
}

void parse_trim(Tokens& tokens, ast::Expression& call) {
  if (tokens.sees_any({"BOTH", "LEADING", "TRAILING"}) && !tokens.sees_any({")", ",", "."}, 1)) {
    if (tokens.sees("LEADING")) call.text = "ltrim";
    if (tokens.sees("TRAILING")) call.text = "rtrim";
    tokens.next();
  }
  if (!tokens.sees("FROM")) call.arguments = {parse_expression(tokens)};
  if (tokens.accept("FROM")) call.arguments.insert(call.arguments.begin(), parse_expression(tokens));
  parse_more_arguments(tokens, call);
}

void parse_position(Tokens& tokens, ast::Expression& call) {
  const ExpressionPtr wanted = parse_operand(tokens);
  tokens.expect("IN");
  call.text = "strpos";
  call.arguments = {parse_expression(tokens), wanted};
}

void parse_arguments(Tokens& tokens, ast::Expression& call) {
  if (call.text == "cast" || call.text == "try_cast") return parse_cast(tokens, call);
  if (call.text == "extract") return parse_extract(tokens, call);
  if (call.text == "substring") return parse_substring(tokens, call);
  if (call.text == "trim") return parse_trim(tokens, call);
  if (call.text == "position") return parse_position(tokens, call);
  if (tokens.sees(")")) return;
  call.distinct = tokens.accept("DISTINCT");
  call.arguments = {parse_expression(tokens)};
  parse_more_arguments(tokens, call);
  if (tokens.sees("ORDER")) {
    fail(tokens.peek().span,
         "An aggregate takes no ORDER BY. In windows, first, last and list go by time. Without them they go "
         "by arrival, so sort their input in a subquery.");
  }
}

ExpressionPtr parse_call(Tokens& tokens) {
  const Tokens::Nested nested(tokens);
  const Token& name = tokens.next();
  ast::Expression call = {.form = Form::call, .span = name.span, .text = lower_case(name.text)};
  tokens.expect("(");
  parse_arguments(tokens, call);
  if (!tokens.accept(")")) tokens.fail_expected("\",\" or \")\"");
  if (tokens.accept("FILTER", "(")) {
    tokens.accept("WHERE");
    call.filter = parse_expression(tokens);
    tokens.expect(")");
  }
  if (expr::is_aggregate_name(call.text) && tokens.accept("WITHIN")) call.within = parse_primary(tokens);
  if (tokens.sees("OVER") && (tokens.sees("(", 1) || tokens.sees_name(1))) {
    fail(tokens.peek().span,
         "OVER is not available. For a moving aggregate use an AGGREGATE JOIN, and for "
         "fixed windows GROUP BY over tumble or hop.");
  }
  call.span = tokens.span_from(name.span.begin);
  return make_expression(std::move(call));
}

/// `a.b.c`, `a.*` or `*`.
ExpressionPtr parse_path(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ast::Expression name = {.form = Form::name};
  do {
    if (tokens.accept("*")) {
      name.form = Form::star;
      break;
    }
    name.path.push_back(tokens.expect_word("a name"));
  } while (tokens.accept("."));
  name.span = tokens.span_from(begin);
  return make_expression(std::move(name));
}

}  // namespace

ExpressionPtr parse_primary(Tokens& tokens) {
  const Token& token = tokens.peek();
  if (token.kind == TokenKind::number) return make_literal(Form::number, tokens.next());
  if (token.kind == TokenKind::string) return make_string(token.span, tokens.next().text);
  if (token.kind == TokenKind::duration) return make_interval(token.span, tokens.next().text);
  if (tokens.sees("NULL")) return make_literal(Form::null, tokens.next());
  if (tokens.sees_any({"TRUE", "FALSE"})) return make_literal(Form::boolean, tokens.next());
  if (tokens.sees("CASE")) return parse_case(tokens);
  if (tokens.sees("SELECT")) {
    fail(token.span,
         "A subquery may stand only in FROM. For IN or EXISTS use LEFT SEMI JOIN, and for their "
         "opposites LEFT ANTI JOIN.");
  }
  if (sees_interval(tokens)) return parse_interval(tokens);
  if (sees_typed_literal(tokens)) return parse_typed_literal(tokens);
  if (ExpressionPtr constructed = parse_constructor(tokens)) return constructed;
  if (tokens.sees_name() && tokens.sees("(", 1)) return parse_call(tokens);
  if (tokens.sees_name() || tokens.sees("*")) return parse_path(tokens);
  if (tokens.sees_word()) tokens.expect_name("a value");
  tokens.fail_expected("a value");
}

}  // namespace tenon::sql
