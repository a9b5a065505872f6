#include "sql/tokens.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "sql/fault.h"
#include "sql/other_dialects.h"

namespace tenon::sql {
namespace {

std::string describe(const Token& token) {
  switch (token.kind) {
    case TokenKind::end: return "the end of the script";
    case TokenKind::string: return fmt::format("the text '{}'", printable(token.text));
    default: return in_quotes(token.text);
  }
}

}  // namespace

const Token& Tokens::peek(std::size_t ahead) const {
  return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::next() {
  const Token& token = peek();
  if (token.kind != TokenKind::end) ++at_;
  return token;
}

bool Tokens::sees(std::string_view text, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == TokenKind::word || token.kind == TokenKind::symbol) && same_name(token.text, text);
}

bool Tokens::sees_any(std::initializer_list<std::string_view> texts, std::size_t ahead) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return sees(text, ahead); });
}

bool Tokens::sees_word(std::size_t ahead) const {
  return sees(TokenKind::word, ahead) || sees(TokenKind::quoted_name, ahead);
}

bool Tokens::sees_name(std::size_t ahead) const {
  return sees_word(ahead) &&
         !sees_any({"AND",  "AS",    "BETWEEN", "CASE",  "DISTINCT", "ELSE",      "EXCEPT", "FALSE",
                    "FROM", "GROUP", "HAVING",  "ILIKE", "IN",       "INTERSECT", "IS",     "JOIN",
                    "LIKE", "LIMIT", "NOT",     "NULL",  "ON",       "OR",        "ORDER",  "SELECT",
                    "THEN", "TRUE",  "UNION",   "USING", "WHEN",     "WHERE",     "WITH"},
                   ahead);
}

bool Tokens::accept(std::string_view text) {
  const bool found = sees(text);
  if (found) ++at_;
  return found;
}

bool Tokens::accept(std::string_view first, std::string_view second) {
  const bool found = sees(first) && sees(second, 1);
  if (found) at_ += 2;
  return found;
}

void Tokens::expect(std::string_view text) {
  if (accept(text)) return;
  if (text.size() == 1) fail_expected(in_quotes(text));
  fail_expected(text, {text});
}

ast::Name Tokens::expect_word(std::string_view what) {
  if (!sees_word()) fail_expected(what);
  const Token& token = next();
  return {token.text, token.span};
}

ast::Name Tokens::expect_name(std::string_view what) {
  if (sees_word() && !sees_name()) {
    fail(peek().span, fmt::format("Expected {}, but found the keyword {}. If it is a name, write {}.", what,
                                  peek().text, in_quotes(peek().text)));
  }
  return expect_word(what);
}

void Tokens::fail_expected(std::string_view what, std::initializer_list<std::string_view> keywords) const {
  const Token& token = peek();
  if (token.kind == TokenKind::error) fail(token.span, token.text);
  if (token.kind == TokenKind::variable)
    fail(token.span, "${NAME} is filled in only in the value of an option.");
  std::vector<std::string> known(keywords.begin(), keywords.end());
  std::erase_if(known, [&](const std::string& keyword) { return same_name(keyword, token.text); });
  std::string hint(sees(token.text) ? advice_for(token.text) : "");
  if (hint.empty() && token.kind == TokenKind::word) hint = did_you_mean(token.text, known);
  Span span = token.span;
  // A mistyped keyword is often taken for an alias, so that the fault shows one word later.
  if (hint.empty() && at_ > 0 && tokens_[at_ - 1].kind == TokenKind::word) {
    const Token& last = tokens_[at_ - 1];
    std::erase_if(known, [&](const std::string& keyword) { return same_name(keyword, last.text); });
    hint = advice_for(last.text);
    if (hint.empty() && last.text.size() > 3) hint = did_you_mean(last.text, known);
    if (!hint.empty()) span.begin = last.span.begin;
  }
  fail(span, fmt::format("Expected {}, but found {}.{}", what, describe(token), hint));
}

void Tokens::skip_statement() {
  while (!sees(TokenKind::end) && !(sees(";") && !sees("SETTINGS", 1))) ++at_;
}

Tokens::Nested::Nested(Tokens& tokens) : tokens_(tokens) {
  if (tokens_.depth_ == limits::sql_nesting) fail_too_deep(tokens_.peek().span);
  ++tokens_.depth_;
}

void fail_too_deep(Span span) {
  fail(span,
       fmt::format("This is nested or chained more than {} deep, which is the limit. Split it into parts.",
                   limits::sql_nesting));
}

}  // namespace tenon::sql
