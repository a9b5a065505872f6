#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "sql/ast.h"
#include "sql/lexer.h"

namespace tenon::sql {

/// The parser's place in a script. Keywords are asked for in capitals, as messages show them.
class Tokens {
 public:
  explicit Tokens(std::string_view script) : tokens_(tokenize(script)) {}

  const Token& peek(std::size_t ahead = 0) const;
  const Token& next();

  /// Whether a token is this keyword or symbol.
  bool sees(std::string_view text, std::size_t ahead = 0) const;
  bool sees(TokenKind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool sees_any(std::initializer_list<std::string_view> texts, std::size_t ahead = 0) const;
  /// A quoted name, or any word.
  bool sees_word(std::size_t ahead = 0) const;
  /// A quoted name, or a word that SQL does not reserve.
  bool sees_name(std::size_t ahead = 0) const;

  bool accept(std::string_view text);
  /// Takes both or neither.
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view text);
  /// Takes a name, which may be a reserved word. `what` says what it names.
  ast::Name expect_word(std::string_view what);
  ast::Name expect_name(std::string_view what);
  /// Says what should have come, and which of the keywords the next word may be a slip for.
  [[noreturn]] void fail_expected(std::string_view what,
                                  std::initializer_list<std::string_view> keywords = {}) const;

  std::size_t begin() const { return peek().span.begin; }
  /// From there to the end of the last token taken.
  Span span_from(std::size_t first) const { return {first, tokens_[at_ == 0 ? 0 : at_ - 1].span.end}; }

  /// Moves to the end of the statement.
  void skip_statement();

  /// One level of nesting, for as long as it lives.
  class Nested {
   public:
    explicit Nested(Tokens& tokens);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --tokens_.depth_; }

   private:
    Tokens& tokens_;
  };

 private:
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

[[noreturn]] void fail_too_deep(Span span);

}  // namespace tenon::sql
