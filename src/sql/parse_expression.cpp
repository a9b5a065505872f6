// Operators, from the loosest to the tightest.

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/bounds.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

using ast::ExpressionPtr;
using Form = ast::Expression::Form;
using Parse = ExpressionPtr (*)(Tokens&);

ExpressionPtr parse_postfix(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ExpressionPtr value = parse_primary(tokens);
  while (true) {
    if (tokens.accept("::")) {
      const Type type = parse_type(tokens);
      value = make_expression(
          {.form = Form::cast, .span = tokens.span_from(begin), .arguments = {value}, .type = type});
    } else if (tokens.accept("[")) {
      const ExpressionPtr index = parse_expression(tokens);
      tokens.expect("]");
      value = make_call(tokens.span_from(begin), "subscript", {value, index});
    } else if (tokens.accept(".")) {
      const ast::Name field = tokens.expect_word("the name of a field");
      value = make_call(tokens.span_from(begin), "field", {value, make_string(field.span, field.text)});
    } else {
      return value;
    }
  }
}

ExpressionPtr parse_signed(Tokens& tokens) {
  if (!tokens.sees_any({"-", "+"})) return parse_postfix(tokens);
  const Tokens::Nested nested(tokens);
  const std::size_t begin = tokens.begin();
  const bool negates = tokens.next().text == "-";
  ExpressionPtr value = parse_signed(tokens);
  if (!negates) return value;
  if (value->form != Form::interval) return make_call(tokens.span_from(begin), "negate", {value});
  return make_expression({.form = Form::interval,
                          .span = tokens.span_from(begin),
                          .duration = {-value->duration.months, -value->duration.span_ns}});
}

ExpressionPtr parse_zoned(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ExpressionPtr value = parse_signed(tokens);
  while (tokens.accept("AT", "TIME")) {
    tokens.expect("ZONE");
    const ExpressionPtr zone = parse_signed(tokens);
    value = make_call(tokens.span_from(begin), "timezone", {zone, value});
  }
  return value;
}

/// Operators of one precedence, which group from the left.
ExpressionPtr parse_chain(Tokens& tokens, std::initializer_list<std::string_view> operators, Parse operand) {
  const std::size_t begin = tokens.begin();
  ExpressionPtr value = operand(tokens);
  while (tokens.sees_any(operators)) {
    const std::string symbol = tokens.next().text;
    const ExpressionPtr right = operand(tokens);
    value = make_call(tokens.span_from(begin), symbol == "^" ? "pow" : symbol, {value, right});
  }
  return value;
}

ExpressionPtr parse_power(Tokens& tokens) { return parse_chain(tokens, {"^"}, parse_zoned); }
ExpressionPtr parse_product(Tokens& tokens) {
  return parse_chain(tokens, {"*", "/", "//", "%"}, parse_power);
}
ExpressionPtr parse_sum(Tokens& tokens) { return parse_chain(tokens, {"+", "-"}, parse_product); }

ExpressionPtr negated_if(bool negates, ExpressionPtr value) {
  return negates ? make_call(value->span, "not", {value}) : std::move(value);
}

/// BETWEEN, IN or LIKE, if one follows.
ExpressionPtr parse_predicate(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ExpressionPtr value = parse_operand(tokens);
  const bool negates = tokens.sees("NOT") && tokens.sees_any({"BETWEEN", "IN", "LIKE", "ILIKE"}, 1);
  if (negates) tokens.next();
  if (tokens.accept("BETWEEN")) {
    const ExpressionPtr low = parse_operand(tokens);
    tokens.expect("AND");
    const ExpressionPtr high = parse_operand(tokens);
    const Span span = tokens.span_from(begin);
    value =
        make_call(span, "and", {make_call(span, ">=", {value, low}), make_call(span, "<=", {value, high})});
  } else if (tokens.accept("IN")) {
    tokens.expect("(");
    if (tokens.sees(")")) tokens.fail_expected("a value");
    std::vector<ExpressionPtr> arguments = parse_expressions_until(tokens, ")");
    arguments.insert(arguments.begin(), value);
    value = make_call(tokens.span_from(begin), "in", std::move(arguments));
  } else if (tokens.sees_any({"LIKE", "ILIKE"})) {
    std::string function = lower_case(tokens.next().text);
    std::vector<ExpressionPtr> arguments = {value, parse_operand(tokens)};
    if (tokens.accept("ESCAPE")) arguments.push_back(parse_operand(tokens));
    value = make_call(tokens.span_from(begin), std::move(function), std::move(arguments));
  }
  return negated_if(negates, std::move(value));
}

ExpressionPtr parse_comparison(Tokens& tokens) {
  const std::initializer_list<std::string_view> comparisons = {"=", "==", "<>", "!=", "<", "<=", ">", ">="};
  const std::size_t begin = tokens.begin();
  ExpressionPtr left = parse_predicate(tokens);
  if (!tokens.sees_any(comparisons)) return left;
  std::string symbol = tokens.next().text;
  if (symbol == "==") symbol = "=";
  if (symbol == "!=") symbol = "<>";
  const ExpressionPtr right = parse_predicate(tokens);
  if (tokens.sees_any(comparisons)) {
    fail(tokens.peek().span, "Comparisons can't be chained. Join them with AND, or use BETWEEN.");
  }
  return make_call(tokens.span_from(begin), std::move(symbol), {left, right});
}

ExpressionPtr parse_is(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ExpressionPtr value = parse_comparison(tokens);
  while (tokens.accept("IS")) {
    const bool negates = tokens.accept("NOT");
    if (tokens.accept("NULL") || tokens.accept("UNKNOWN")) {
      value = make_call(tokens.span_from(begin), negates ? "is_not_null" : "is_null", {value});
    } else if (tokens.accept("DISTINCT", "FROM")) {
      const ExpressionPtr other = parse_comparison(tokens);
      value = negated_if(!negates, make_call(tokens.span_from(begin), "is_not_distinct", {value, other}));
    } else if (tokens.sees_any({"TRUE", "FALSE"})) {
      const ExpressionPtr truth = parse_primary(tokens);
      value = negated_if(negates, make_call(tokens.span_from(begin), "is_not_distinct", {value, truth}));
    } else {
      tokens.fail_expected("NULL, TRUE, FALSE or DISTINCT FROM", {"NULL", "TRUE", "FALSE", "DISTINCT"});
    }
  }
  return value;
}

ExpressionPtr parse_not(Tokens& tokens) {
  if (!tokens.sees("NOT")) return parse_is(tokens);
  const Tokens::Nested nested(tokens);
  const std::size_t begin = tokens.next().span.begin;
  const ExpressionPtr value = parse_not(tokens);
  return make_call(tokens.span_from(begin), "not", {value});
}

/// AND and OR take any number of arguments, so a long list of them is not deep.
ExpressionPtr parse_logic(Tokens& tokens, std::string_view word, Parse operand) {
  const std::size_t begin = tokens.begin();
  std::vector<ExpressionPtr> arguments = {operand(tokens)};
  while (tokens.accept(word)) arguments.push_back(operand(tokens));
  if (arguments.size() == 1) return arguments.front();
  return make_call(tokens.span_from(begin), lower_case(word), std::move(arguments));
}

ExpressionPtr parse_and(Tokens& tokens) { return parse_logic(tokens, "AND", parse_not); }

}  // namespace

ExpressionPtr parse_expression(Tokens& tokens) { return parse_logic(tokens, "OR", parse_and); }

ExpressionPtr parse_operand(Tokens& tokens) { return parse_chain(tokens, {"||"}, parse_sum); }

std::vector<ExpressionPtr> parse_expressions_until(Tokens& tokens, std::string_view close) {
  const Tokens::Nested nested(tokens);
  std::vector<ExpressionPtr> values;
  while (!tokens.accept(close)) {
    values.push_back(parse_expression(tokens));
    if (!tokens.accept(",") && !tokens.sees(close))
      tokens.fail_expected(fmt::format("\",\" or \"{}\"", close));
  }
  return values;
}

ExpressionPtr make_expression(ast::Expression expression) {
  const auto count = [&](const ExpressionPtr& part) {
    if (!part) return;
    expression.depth = std::max(expression.depth, part->depth + 1);
    expression.parts += part->parts;
  };
  std::ranges::for_each(expression.arguments, count);
  count(expression.filter);
  count(expression.within);
  if (expression.depth > limits::sql_nesting || expression.path.size() > limits::sql_nesting) {
    fail_too_deep(expression.span);
  }
  if (expression.parts > bounds::expression_parts) {
    fail(expression.span, fmt::format("This expression has more than {} parts, which is the limit.",
                                      bounds::expression_parts));
  }
  return std::make_shared<const ast::Expression>(std::move(expression));
}

ExpressionPtr make_call(Span span, std::string function, std::vector<ExpressionPtr> arguments) {
  return make_expression(
      {.form = Form::call, .span = span, .text = std::move(function), .arguments = std::move(arguments)});
}

ExpressionPtr make_string(Span span, std::string text) {
  return make_expression({.form = Form::string, .span = span, .text = std::move(text)});
}

}  // namespace tenon::sql
