#include "base/function_ref.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

std::vector<ast::Name> parse_column_path(Tokens& tokens) {
  std::vector<ast::Name> path = {tokens.expect_word("a column")};
  if (tokens.accept(".")) path.push_back(tokens.expect_word("a column"));
  return path;
}

/// One item, or several in parentheses.
void parse_one_or_list(Tokens& tokens, FunctionRef<void()> parse_item) {
  if (!tokens.accept("(")) return parse_item();
  do {
    parse_item();
  } while (tokens.accept(",") && !tokens.sees(")"));
  tokens.expect(")");
}

void parse_star_changes(Tokens& tokens, ast::SelectItem& item) {
  while (true) {
    if (tokens.accept("EXCLUDE")) {
      parse_one_or_list(tokens, [&] { item.exclude.push_back(parse_column_path(tokens)); });
    } else if (tokens.accept("RENAME")) {
      parse_one_or_list(tokens, [&] {
        std::vector<ast::Name> from = parse_column_path(tokens);
        tokens.expect("AS");
        item.rename.push_back({std::move(from), tokens.expect_word("a name")});
      });
    } else {
      return;
    }
  }
}

ast::SelectItem parse_item(Tokens& tokens) {
  ast::SelectItem item = {.value = parse_expression(tokens)};
  if (item.value->form == ast::Expression::Form::star) {
    parse_star_changes(tokens, item);
  } else if (tokens.accept("AS") || (tokens.sees_name() && !sees_unreserved_clause(tokens))) {
    item.alias = tokens.expect_word("a name");
  }
  return item;
}

/// The word ALL, and not a column of that name in an expression.
bool accept_all(Tokens& tokens) { return !tokens.sees_any({".", ","}, 1) && tokens.accept("ALL"); }

ast::Select parse_select(Tokens& tokens) {
  ast::Select select = {.span = tokens.peek().span};
  if (!tokens.accept("SELECT")) tokens.fail_expected("SELECT", {"SELECT", "VALUES"});
  select.distinct = tokens.accept("DISTINCT");
  if (select.distinct && tokens.sees("ON")) {
    fail(tokens.peek().span, "DISTINCT ON is not available. Use GROUP BY with first(...).");
  }
  if (!select.distinct && !tokens.sees("FROM", 1)) accept_all(tokens);
  do {
    select.items.push_back(parse_item(tokens));
  } while (tokens.accept(",") && !tokens.sees("FROM"));
  if (tokens.accept("FROM")) select.from = parse_from(tokens);
  if (tokens.accept("WHERE")) select.where = parse_expression(tokens);
  if (tokens.accept("GROUP")) {
    tokens.expect("BY");
    select.group_by_all = accept_all(tokens);
    while (!select.group_by_all) {
      const ast::ExpressionPtr key = parse_expression(tokens);
      // GROUP BY (a, b) is a list.
      const std::vector<ast::ExpressionPtr> keys = key->calls("row") ? key->arguments : std::vector{key};
      select.group_by.insert(select.group_by.end(), keys.begin(), keys.end());
      if (!tokens.accept(",")) break;
    }
  }
  if (tokens.accept("HAVING")) select.having = parse_expression(tokens);
  return select;
}

ast::Values parse_values(Tokens& tokens) {
  ast::Values values;
  do {
    const std::size_t begin = tokens.begin();
    tokens.expect("(");
    if (tokens.sees(")")) tokens.fail_expected("a value");
    std::vector<ast::ExpressionPtr> row = parse_expressions_until(tokens, ")");
    values.rows.push_back({tokens.span_from(begin), std::move(row)});
  } while (tokens.accept(",") && !tokens.sees(";"));
  return values;
}

ast::Query parse_term(Tokens& tokens) {
  const std::size_t begin = tokens.begin();
  ast::Query query;
  if (tokens.accept("(")) {
    query.body = ast::Subquery{parse_query(tokens)};
    tokens.expect(")");
  } else if (tokens.accept("VALUES")) {
    query.body = parse_values(tokens);
  } else {
    query.body = parse_select(tokens);
  }
  query.span = tokens.span_from(begin);
  return query;
}

ast::Query parse_union(Tokens& tokens) {
  ast::Query first = parse_term(tokens);
  if (!tokens.sees("UNION")) return first;
  ast::Union all = {.inputs = {std::make_shared<const ast::Query>(std::move(first))}};
  while (tokens.accept("UNION")) {
    if (!tokens.accept("ALL")) {
      tokens.accept("DISTINCT");
      all.distinct_inputs = all.inputs.size() + 1;
    }
    all.inputs.push_back(std::make_shared<const ast::Query>(parse_term(tokens)));
  }
  return {.body = std::move(all)};
}

std::vector<ast::View> parse_with(Tokens& tokens) {
  if (tokens.sees("RECURSIVE") && tokens.sees_name(1))
    fail(tokens.peek().span, "WITH RECURSIVE is not available.");
  std::vector<ast::View> views;
  do {
    ast::View view = {.name = tokens.expect_name("a name for the query")};
    if (tokens.sees("(")) view.column_names = parse_column_names(tokens);
    tokens.expect("AS");
    tokens.expect("(");
    view.query = parse_query(tokens);
    tokens.expect(")");
    views.push_back(std::move(view));
  } while (tokens.accept(","));
  return views;
}

ast::OrderKey parse_order_key(Tokens& tokens) {
  ast::OrderKey key = {.value = accept_all(tokens) ? nullptr : parse_expression(tokens)};
  key.descending = !tokens.accept("ASC") && tokens.accept("DESC");
  if (tokens.accept("NULLS")) {
    key.nulls_first = tokens.accept("FIRST");
    if (!key.nulls_first && !tokens.accept("LAST")) tokens.fail_expected("FIRST or LAST", {"FIRST", "LAST"});
  }
  return key;
}

void parse_order_and_limit(Tokens& tokens, ast::Query& query) {
  if (tokens.accept("ORDER")) {
    tokens.expect("BY");
    do {
      query.order_by.push_back(parse_order_key(tokens));
    } while (tokens.accept(","));
  }
  if (tokens.accept("OFFSET")) query.offset = parse_operand(tokens);
  if (tokens.accept("LIMIT") && !tokens.accept("ALL")) query.limit = parse_operand(tokens);
  if (!query.offset && tokens.accept("OFFSET")) query.offset = parse_operand(tokens);
}

}  // namespace

bool sees_query(const Tokens& tokens, std::size_t ahead) {
  return tokens.sees_any({"SELECT", "WITH"}, ahead) ||
         (tokens.sees("VALUES", ahead) && tokens.sees("(", ahead + 1));
}

bool sees_unreserved_clause(const Tokens& tokens) {
  return (tokens.sees("OFFSET") && tokens.sees(TokenKind::number, 1)) ||
         (tokens.sees("SETTINGS") && tokens.sees_name(1) && tokens.sees("=", 2));
}

ast::QueryPtr parse_query(Tokens& tokens) {
  const Tokens::Nested nested(tokens);
  const std::size_t begin = tokens.begin();
  std::vector<ast::View> with = tokens.accept("WITH") ? parse_with(tokens) : std::vector<ast::View>();
  ast::Query query = parse_union(tokens);
  if (tokens.sees_any({"INTERSECT", "EXCEPT"})) {
    fail(tokens.peek().span,
         "INTERSECT and EXCEPT are not available. Use LEFT SEMI JOIN or LEFT ANTI JOIN; to "
         "leave columns out of *, write EXCLUDE (...).");
  }
  query.with = std::move(with);
  parse_order_and_limit(tokens, query);
  query.span = tokens.span_from(begin);
  if (tokens.accept("SETTINGS") || tokens.accept(";", "SETTINGS")) query.settings = parse_options(tokens);
  return std::make_shared<const ast::Query>(std::move(query));
}

std::vector<ast::Name> parse_column_names(Tokens& tokens) {
  if (!tokens.sees("(")) tokens.fail_expected("\"(\"");
  std::vector<ast::Name> names;
  parse_one_or_list(tokens, [&] { names.push_back(tokens.expect_word("the name of a column")); });
  return names;
}

}  // namespace tenon::sql
