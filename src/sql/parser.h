#pragma once

#include <string_view>
#include <vector>

#include "sql/ast.h"
#include "sql/tokens.h"

namespace tenon::sql {

/// The statements that can be read. Each of the others adds a diagnostic.
std::vector<ast::Statement> parse_script(std::string_view script, std::vector<Diagnostic>& diagnostics);

// The parts of the grammar. Each throws a Fault at the first token that does not fit.

ast::QueryPtr parse_query(Tokens& tokens);
/// Whether a query starts here.
bool sees_query(const Tokens& tokens, std::size_t ahead = 0);
/// Whether LIMIT's companion OFFSET, or SETTINGS, starts here. Both words are also names.
bool sees_unreserved_clause(const Tokens& tokens);

/// What follows FROM.
ast::TablePtr parse_from(Tokens& tokens);

ast::ExpressionPtr parse_expression(Tokens& tokens);
/// An expression that has no comparison or logic outside parentheses.
ast::ExpressionPtr parse_operand(Tokens& tokens);
/// A literal, a name, a call, or an expression in parentheses.
ast::ExpressionPtr parse_primary(Tokens& tokens);
/// The expressions up to and with the closing bracket.
std::vector<ast::ExpressionPtr> parse_expressions_until(Tokens& tokens, std::string_view close);

/// Checks an expression's depth and size.
ast::ExpressionPtr make_expression(ast::Expression expression);
ast::ExpressionPtr make_call(Span span, std::string function, std::vector<ast::ExpressionPtr> arguments);
ast::ExpressionPtr make_string(Span span, std::string text);

Type parse_type(Tokens& tokens);

/// `(a, b)`.
std::vector<ast::Name> parse_column_names(Tokens& tokens);
/// `a = 1, b = 'x'`.
ast::Options parse_options(Tokens& tokens);
/// `WITH (a = 1, b = 'x')`, if it is there.
std::optional<ast::Options> parse_with_options(Tokens& tokens);

}  // namespace tenon::sql
