// Inputs and joins.

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

using ast::JoinMethod;
using ast::TablePtr;

TablePtr parse_table(Tokens& tokens);

TablePtr make_table(ast::Table table) { return std::make_shared<const ast::Table>(std::move(table)); }

/// The number of tokens in the word of a join that stands there, or 0.
std::size_t join_word_length(const Tokens& tokens, std::size_t ahead) {
  if (tokens.sees("ONE", ahead) && tokens.sees("TO", ahead + 1) && tokens.sees("ONE", ahead + 2)) return 3;
  return tokens.sees_any({"INNER", "LEFT", "RIGHT", "FULL", "OUTER", "ANTI", "SEMI", "CROSS", "NATURAL",
                          "ASOF", "LATEST", "ALL", "LOOKUP", "AGGREGATE"},
                         ahead)
             ? 1
             : 0;
}

bool sees_join(const Tokens& tokens) {
  std::size_t ahead = 0;
  while (const std::size_t length = join_word_length(tokens, ahead)) ahead += length;
  return tokens.sees("JOIN", ahead);
}

/// The words before JOIN, which may come in any order.
class JoinWords {
 public:
  explicit JoinWords(Tokens& tokens) {
    const std::size_t begin = tokens.begin();
    while (const std::size_t length = join_word_length(tokens, 0)) {
      if (has(tokens.peek().text)) fail(tokens.peek().span, "This word stands twice before JOIN.");
      words_.push_back(tokens.peek().text);
      for (std::size_t i = 0; i < length; ++i) tokens.next();
    }
    tokens.expect("JOIN");
    span_ = tokens.span_from(begin);
  }

  ast::Join join() const {
    at_most_one_of({"INNER", "LEFT", "RIGHT", "FULL", "CROSS"});
    at_most_one_of({"INNER", "ANTI", "SEMI", "CROSS"});
    at_most_one_of({"ASOF", "LATEST", "ALL", "LOOKUP", "AGGREGATE", "CROSS", "ONE"});
    at_most_one_of({"NATURAL", "CROSS"});
    if (has("OUTER") && !has("LEFT") && !has("RIGHT") && !has("FULL")) {
      fail(span_, "OUTER needs LEFT, RIGHT or FULL.");
    }
    return {.span = span_,
            .method = method(),
            .type = type(),
            .one_to_one = has("ONE"),
            .natural = has("NATURAL")};
  }

 private:
  bool has(std::string_view word) const {
    return std::ranges::any_of(words_, [&](const std::string& seen) { return same_name(seen, word); });
  }

  void at_most_one_of(std::initializer_list<std::string_view> choices) const {
    std::string_view first;
    for (const std::string_view word : choices) {
      if (!has(word)) continue;
      if (!first.empty()) {
        fail(span_,
             fmt::format("A join can't be both {} and {}.", first, word == "ONE" ? "ONE TO ONE" : word));
      }
      first = word;
    }
  }

  JoinMethod method() const {
    if (has("ASOF")) return JoinMethod::asof;
    if (has("LATEST")) return JoinMethod::latest;
    if (has("ALL")) return JoinMethod::all;
    if (has("LOOKUP")) return JoinMethod::lookup;
    if (has("AGGREGATE")) return JoinMethod::aggregate;
    return has("CROSS") ? JoinMethod::cross : JoinMethod::plain;
  }

  join::JoinType type() const {
    const bool keeps_right = has("RIGHT") || has("FULL");
    if (has("SEMI")) {
      if (keeps_right) fail(span_, "A SEMI join can only be LEFT. Swap its inputs.");
      return {.first_pair_only = true};
    }
    const bool keeps_left = has("LEFT") || has("FULL") || (has("ANTI") && !keeps_right);
    return {.pairs = !has("ANTI"), .unmatched = {keeps_left, keeps_right}};
  }

  std::vector<std::string> words_;
  Span span_;
};

ast::ExpressionPtr parse_window_time(Tokens& tokens) {
  const bool described = tokens.accept("DESCRIPTOR", "(");
  ast::ExpressionPtr time = parse_expression(tokens);
  if (described) tokens.expect(")");
  return time;
}

ast::WindowTable parse_window(Tokens& tokens) {
  const Tokens::Nested nested(tokens);
  const std::size_t begin = tokens.begin();
  const bool slides = same_name(tokens.next().text, "hop");
  tokens.expect("(");
  if (tokens.sees("TABLE") && !tokens.sees(",", 1) && !tokens.sees("(", 1)) tokens.next();
  ast::WindowTable window = {.input = parse_table(tokens)};
  tokens.expect(",");
  window.time = parse_window_time(tokens);
  std::vector<ast::ExpressionPtr> spans;
  while (tokens.accept(",")) spans.push_back(parse_expression(tokens));
  tokens.expect(")");
  const std::size_t size_at = slides ? 1 : 0;
  if (spans.size() <= size_at || spans.size() > size_at + 2) {
    fail(tokens.span_from(begin), slides
                                      ? "Write hop(input, time, slide, size), with an optional offset last."
                                      : "Write tumble(input, time, size), with an optional offset last.");
  }
  if (slides) window.slide = spans.front();
  window.size = spans[size_at];
  if (spans.size() > size_at + 1) window.offset = spans.back();
  return window;
}

bool sees_unnest(const Tokens& tokens) {
  const std::size_t ahead = tokens.sees("LATERAL") ? 1 : 0;
  return tokens.sees("UNNEST", ahead) && tokens.sees("(", ahead + 1);
}

/// Whether the parenthesis here holds a query, and not joins. In `((SELECT ...) a JOIN b ...)` and
/// `((SELECT ...) UNION ALL ...)` only what follows the inner one tells.
bool sees_subquery(const Tokens& tokens) {
  std::size_t open = 0;
  while (open <= limits::sql_nesting && tokens.sees("(", open)) ++open;
  if (open == 0 || !sees_query(tokens, open)) return false;
  std::size_t least = open;
  for (std::size_t ahead = open; least > 1 && !tokens.sees(TokenKind::end, ahead); ++ahead) {
    if (tokens.sees("(", ahead)) ++open;
    if (!tokens.sees(")", ahead) || --open >= least) continue;
    least = open;
    if (!tokens.sees_any({")", "UNION", "ORDER", "LIMIT"}, ahead + 1)) return false;
  }
  return true;
}

ast::Table parse_table_function(Tokens& tokens) {
  if (tokens.sees_any({"TUMBLE", "HOP"})) return {.form = parse_window(tokens)};
  const std::vector<std::string> known = {"tumble", "hop", "unnest"};
  const Token& name = tokens.peek();
  const std::string hint = did_you_mean(name.text, known);
  fail(name.span, fmt::format("There is no table function {}.{}", in_quotes(name.text),
                              hint.empty() ? " There are tumble, hop and UNNEST; a file is read with FROM "
                                             "'name.csv' or CREATE STREAM."
                                           : hint));
}

ast::Table parse_bare_table(Tokens& tokens) {
  if (tokens.sees(TokenKind::string)) {
    const Token& path = tokens.next();
    return {.form = ast::FileTable{{path.text, path.span}}};
  }
  ast::Table table;
  if (sees_subquery(tokens)) {
    tokens.next();
    table.form = ast::Subquery{parse_query(tokens)};
  } else if (tokens.accept("(")) {
    const Tokens::Nested nested(tokens);
    table.form = ast::JoinedTable{.first = parse_from(tokens)};
  } else if (sees_unnest(tokens)) {
    tokens.accept("LATERAL");
    tokens.accept("UNNEST", "(");
    table.form = ast::UnnestTable{parse_expression(tokens)};
  } else if (tokens.accept("TABLE", "(")) {
    table = parse_table_function(tokens);
  } else if (tokens.sees_name() && tokens.sees("(", 1)) {
    return parse_table_function(tokens);
  } else {
    const ast::Name name = tokens.expect_name("the name of a stream, or a file in single quotes");
    if (tokens.sees_any({".", "/"}))
      fail(name.span, "A file's path needs single quotes, as in FROM 'orders.csv'.");
    return {.form = ast::NamedTable{name}};
  }
  tokens.expect(")");
  return table;
}

void parse_alias(Tokens& tokens, ast::Table& table) {
  const bool is_clause =
      sees_join(tokens) || sees_unreserved_clause(tokens) || tokens.sees_any({"WITHIN", "FOR"});
  if (!tokens.accept("AS") && (!tokens.sees_name() || is_clause)) return;
  table.alias = tokens.expect_name("an alias");
  if (tokens.sees("(")) table.column_names = parse_column_names(tokens);
}

TablePtr parse_table(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ast::Table table = parse_bare_table(tokens);
  table.span = tokens.span_from(begin);
  parse_alias(tokens, table);
  if (tokens.accept("FOR")) {
    for (const std::string_view word : {"SYSTEM_TIME", "AS", "OF"}) tokens.expect(word);
    table.as_of = parse_operand(tokens);
    if (!table.alias) parse_alias(tokens, table);
  }
  return make_table(std::move(table));
}

ast::Join parse_join(Tokens& tokens) {
  ast::Join join = JoinWords(tokens).join();
  join.right = parse_table(tokens);
  if (join.method == JoinMethod::cross || join.natural) {
    if (tokens.sees_any({"ON", "USING"})) {
      fail(tokens.peek().span, "A CROSS or NATURAL join takes no condition. Write JOIN alone.");
    }
  } else if (tokens.accept("ON")) {
    join.on = parse_expression(tokens);
  } else if (tokens.accept("USING")) {
    join.using_columns =
        tokens.sees("(") ? parse_column_names(tokens) : std::vector{tokens.expect_name("a column")};
  } else if (!std::holds_alternative<ast::UnnestTable>(join.right->form)) {
    tokens.fail_expected("ON or USING", {"USING"});
  }
  if (tokens.accept("WITHIN")) {
    join.within = parse_operand(tokens);
    if (join.method != JoinMethod::aggregate) {
      fail(join.within->span,
           "WITHIN belongs to an AGGREGATE JOIN. Bound the times of another join in ON, as "
           "in b.ts BETWEEN a.ts AND a.ts + 5m.");
    }
  }
  join.options = parse_with_options(tokens).value_or(ast::Options());
  return join;
}

void add_join(ast::JoinedTable& chain, ast::Join join) {
  if (chain.joins.size() == limits::sql_nesting) fail_too_deep(join.span);
  chain.joins.push_back(std::move(join));
}

void parse_joins(Tokens& tokens, ast::JoinedTable& chain) {
  while (join_word_length(tokens, 0) > 0 || tokens.sees("JOIN")) add_join(chain, parse_join(tokens));
}

TablePtr make_chain(ast::JoinedTable chain, Span span) {
  return chain.joins.empty() ? chain.first : make_table({.form = std::move(chain), .span = span});
}

}  // namespace

TablePtr parse_from(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ast::JoinedTable chain = {.first = parse_table(tokens)};
  parse_joins(tokens, chain);
  while (tokens.sees(",")) {
    const Span comma = tokens.next().span;
    // A comma binds less tightly than JOIN; but UNNEST reads what is before it, so it stays in this chain.
    const bool unnests = sees_unnest(tokens);
    const std::size_t right_begin = tokens.begin();
    ast::JoinedTable right = {.first = parse_table(tokens)};
    if (!unnests) parse_joins(tokens, right);
    add_join(chain, {.span = comma,
                     .method = JoinMethod::cross,
                     .right = make_chain(std::move(right), tokens.span_from(right_begin))});
    parse_joins(tokens, chain);
  }
  return make_chain(std::move(chain), tokens.span_from(begin));
}

}  // namespace tenon::sql
