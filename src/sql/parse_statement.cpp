#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "data/text.h"
#include "sql/bounds.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {
namespace {

std::string parse_option_value(Tokens& tokens) {
  if (tokens.sees("INTERVAL")) {
    const ast::ExpressionPtr value = parse_primary(tokens);
    if (value->form != ast::Expression::Form::interval || value->duration.months != 0) {
      fail(value->span, "An option's interval must have a fixed length, such as INTERVAL '30' DAY.");
    }
    return span_text(value->duration.span_ns);
  }
  const bool is_negative =
      tokens.sees("-") && (tokens.sees(TokenKind::number, 1) || tokens.sees(TokenKind::duration, 1));
  if (is_negative) tokens.next();
  if (tokens.sees(TokenKind::symbol) || tokens.sees(TokenKind::error) || tokens.sees(TokenKind::end)) {
    tokens.fail_expected("the option's value");
  }
  const Token& value = tokens.next();
  if (value.kind == TokenKind::word && tokens.sees_any({".", "/"})) {
    fail(value.span, "Put this value in single quotes.");
  }
  const bool is_boolean = same_name(value.text, "true") || same_name(value.text, "false");
  if (value.kind == TokenKind::word && is_boolean) return lower_case(value.text);
  return is_negative ? "-" + value.text : value.text;
}

ast::Option parse_option(Tokens& tokens) {
  if (!tokens.sees_word() && !tokens.sees(TokenKind::string)) tokens.fail_expected("the name of an option");
  const Token& name = tokens.next();
  ast::Option option = {.name = {lower_case(name.text), name.span}};
  tokens.expect("=");
  if (tokens.accept("[")) {
    do {
      option.values.push_back(parse_option_value(tokens));
    } while (tokens.accept(",") && !tokens.sees("]"));
    tokens.expect("]");
  } else {
    option.values.push_back(parse_option_value(tokens));
  }
  option.span = tokens.span_from(name.span.begin);
  return option;
}

void set_primary_key(Tokens& tokens, ast::Stream& stream, std::vector<ast::Name> key) {
  if (!stream.primary_key.empty()) {
    fail(key.front().span,
         "A stream has only one PRIMARY KEY. For several columns write PRIMARY KEY (a, b).");
  }
  stream.primary_key = std::move(key);
  tokens.accept("NOT", "ENFORCED");
}

bool parse_primary_key(Tokens& tokens, ast::Stream& stream) {
  if (!tokens.accept("PRIMARY", "KEY")) return false;
  set_primary_key(
      tokens, stream,
      tokens.sees("(") ? parse_column_names(tokens) : std::vector{tokens.expect_name("a column")});
  return true;
}

/// Flink's `METADATA FROM 'timestamp'` stands for the hidden column `_timestamp`.
ast::ExpressionPtr parse_metadata(Tokens& tokens, ast::Name name) {
  if (tokens.accept("FROM")) {
    if (!tokens.sees(TokenKind::string)) tokens.fail_expected("a name in single quotes, such as 'timestamp'");
    const Token& written = tokens.next();
    name = {written.text, written.span};
  }
  tokens.accept("VIRTUAL");
  ast::Expression hidden;
  hidden.form = ast::Expression::Form::name;
  hidden.span = name.span;
  hidden.path = {{"_" + name.text, name.span}};
  return std::make_shared<const ast::Expression>(std::move(hidden));
}

void parse_column(Tokens& tokens, ast::Stream& stream) {
  ast::ColumnDeclaration column = {.name = tokens.expect_word("the name of a column")};
  if (!tokens.sees("AS")) column.type = parse_type(tokens);
  if (tokens.accept("AS")) {
    column.computed = parse_expression(tokens);
  } else if (tokens.accept("METADATA")) {
    column.computed = parse_metadata(tokens, column.name);
  }
  while (true) {
    if (tokens.accept("PRIMARY", "KEY")) {
      set_primary_key(tokens, stream, {column.name});
    } else if (!tokens.accept("NOT", "NULL") && !tokens.accept("NULL")) {
      break;
    }
  }
  stream.columns.push_back(std::move(column));
}

void parse_stream_element(Tokens& tokens, ast::Stream& stream) {
  if (tokens.accept("WATERMARK", "FOR")) {
    const ast::Name column = tokens.expect_word("the name of a column");
    if (stream.watermark) fail(column.span, "A stream has only one WATERMARK.");
    tokens.expect("AS");
    stream.watermark = {column, parse_expression(tokens)};
  } else if (!parse_primary_key(tokens, stream)) {
    parse_column(tokens, stream);
  }
}

ast::Stream parse_stream(Tokens& tokens) {
  if (tokens.sees("AS")) fail(tokens.peek().span, "To name a query, use CREATE VIEW.");
  ast::Stream stream;
  if (tokens.accept("(")) {
    while (!tokens.accept(")")) {
      parse_stream_element(tokens, stream);
      if (!tokens.accept(",") && !tokens.sees(")")) tokens.fail_expected("\",\" or \")\"");
    }
  }
  parse_primary_key(tokens, stream);
  stream.options = parse_with_options(tokens);
  parse_primary_key(tokens, stream);
  return stream;
}

ast::View parse_view(Tokens& tokens, const ast::Name& name) {
  ast::View view = {.name = name};
  if (tokens.sees("(")) view.column_names = parse_column_names(tokens);
  tokens.expect("AS");
  view.query = parse_query(tokens);
  return view;
}

ast::Sink parse_sink(Tokens& tokens) {
  ast::Stream sink = parse_stream(tokens);
  if (!sink.options) tokens.fail_expected("WITH (path = '...')");
  if (sink.watermark) fail(sink.watermark->column.span, "A sink has no WATERMARK.");
  for (const ast::ColumnDeclaration& column : sink.columns) {
    if (column.computed) fail(column.name.span, "A sink computes no column. Do that in the query.");
  }
  return {std::move(sink.columns), std::move(sink.primary_key), std::move(*sink.options)};
}

void expect_end(const Tokens& tokens) {
  if (tokens.sees(";") || tokens.sees(TokenKind::end)) return;
  tokens.fail_expected("\";\" or more of the statement",
                       {"FROM",   "WHERE", "GROUP",    "HAVING", "ORDER",   "LIMIT",   "UNION",  "JOIN",
                        "LEFT",   "RIGHT", "FULL",     "INNER",  "OUTER",   "ASOF",    "LATEST", "AGGREGATE",
                        "WITHIN", "WITH",  "SETTINGS", "AND",    "BETWEEN", "EXCLUDE", "RENAME"});
}

/// The statement is added as soon as it has a name, and filled in once all of it has been read.
void parse_create(Tokens& tokens, std::vector<ast::Statement>& statements) {
  ast::Create head = {.or_replace = tokens.accept("OR", "REPLACE")};
  if (tokens.sees_any({"TEMPORARY", "TEMP", "MUTABLE"})) tokens.next();
  const bool is_view = tokens.sees("VIEW");
  const bool is_sink = tokens.sees("SINK");
  if (!is_view && !is_sink && !tokens.sees_any({"STREAM", "TABLE"})) {
    tokens.fail_expected("STREAM, TABLE, VIEW or SINK", {"STREAM", "TABLE", "VIEW", "SINK", "MUTABLE"});
  }
  tokens.next();
  head.if_not_exists = tokens.accept("IF", "NOT");
  if (head.if_not_exists) tokens.expect("EXISTS");
  head.name = tokens.expect_name("a name");
  statements.emplace_back(head);
  if (is_view) {
    head.what = parse_view(tokens, head.name);
  } else if (is_sink) {
    head.what = parse_sink(tokens);
  } else {
    head.what = parse_stream(tokens);
  }
  expect_end(tokens);
  statements.back() = std::move(head);
}

ast::Insert parse_insert(Tokens& tokens) {
  tokens.expect("INTO");
  ast::Insert insert = {.target = tokens.expect_name("the name of a stream or a sink")};
  if (tokens.sees("(") && !sees_query(tokens, 1) && !tokens.sees("(", 1))
    insert.columns = parse_column_names(tokens);
  insert.query = parse_query(tokens);
  return insert;
}

ast::Delete parse_delete(Tokens& tokens) {
  ast::Delete deletion = {.span = tokens.next().span};
  tokens.expect("FROM");
  deletion.target = tokens.expect_name("the name of a stream");
  if (tokens.accept("WHERE")) deletion.where = parse_expression(tokens);
  return deletion;
}

void parse_statement(Tokens& tokens, std::vector<ast::Statement>& statements) {
  if (tokens.accept("CREATE")) return parse_create(tokens, statements);
  ast::Statement statement;
  if (tokens.accept("INSERT")) {
    statement = parse_insert(tokens);
  } else if (tokens.sees("DELETE")) {
    statement = parse_delete(tokens);
  } else if (sees_query(tokens) || tokens.sees("(")) {
    statement = ast::Subquery{parse_query(tokens)};
  } else {
    tokens.fail_expected("SELECT, CREATE, INSERT or DELETE",
                         {"SELECT", "WITH", "CREATE", "INSERT", "DELETE"});
  }
  expect_end(tokens);
  statements.push_back(std::move(statement));
}

}  // namespace

ast::Options parse_options(Tokens& tokens) {
  ast::Options options;
  do {
    ast::Option option = parse_option(tokens);
    if (options.size() == bounds::options) fail_past_limit(option.name.span, bounds::options, "options");
    if (std::ranges::any_of(options,
                            [&](const ast::Option& old) { return old.name.text == option.name.text; })) {
      fail(option.name.span, fmt::format("The option {} is given twice.", in_quotes(option.name.text)));
    }
    options.push_back(std::move(option));
  } while (tokens.accept(",") && !tokens.sees(")"));
  return options;
}

std::optional<ast::Options> parse_with_options(Tokens& tokens) {
  if (!tokens.accept("WITH", "(")) return std::nullopt;
  ast::Options options = parse_options(tokens);
  if (!tokens.accept(")")) tokens.fail_expected("\",\" or \")\"");
  return options;
}

std::vector<ast::Statement> parse_script(std::string_view script, std::vector<Diagnostic>& diagnostics) {
  Tokens tokens(script);
  std::vector<ast::Statement> statements;
  while (!tokens.sees(TokenKind::end) && diagnostics.size() < bounds::faults) {
    if (tokens.accept(";")) continue;
    try {
      parse_statement(tokens, statements);
    } catch (const Fault& fault) {
      diagnostics.push_back(fault.diagnostic);
      tokens.skip_statement();
    }
  }
  return statements;
}

}  // namespace tenon::sql
