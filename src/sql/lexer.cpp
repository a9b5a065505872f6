#include "sql/lexer.h"

#include <algorithm>
#include <array>

#include "base/utf8.h"
#include "data/text_parse.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::array<std::string_view, 4> curly_quotes = {"‘", "’", "“", "”"};
constexpr std::array<std::string_view, 9> long_symbols = {
    "<=", ">=", "<>", "!=", "==", "||", "//", "::", "=>"};
constexpr std::string_view short_symbols = "()[]{},;.:+-*/%=<>^";

class Lexer {
 public:
  explicit Lexer(std::string_view script)
      : script_(script), at_(script.starts_with(byte_order_mark) ? byte_order_mark.size() : 0) {}

  std::vector<Token> run() {
    while (at_ < script_.size()) {
      begin_ = at_;
      if (!skip_blank()) read_token();
    }
    // A fault at the end is shown after the last token, not on an empty line below it.
    begin_ = at_ = tokens_.empty() ? at_ : tokens_.back().span.end;
    add(TokenKind::end, "");
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < script_.size() ? script_[at_ + ahead] : '\0';
  }
  bool sees(std::string_view text) const { return script_.substr(at_).starts_with(text); }
  std::string taken() const { return std::string(script_.substr(begin_, at_ - begin_)); }

  bool sees_curly_quote() const {
    return std::ranges::any_of(curly_quotes, [&](std::string_view quote) { return sees(quote); });
  }
  bool sees_letter() const {
    const char c = peek();
    if (static_cast<unsigned char>(c) >= 0x80) return !sees(no_break_space) && !sees_curly_quote();
    return c == '_' || is_letter(c);
  }

  void add(TokenKind kind, std::string text) {
    if (replace_invalid_utf8(text) != text) {
      kind = TokenKind::error;
      text = "This is not valid UTF-8. Save the script as UTF-8.";
    }
    tokens_.push_back({kind, {begin_, at_}, std::move(text)});
  }

  bool skip_blank() {
    if (std::string_view(" \t\r\n\f\v").find(peek()) != std::string_view::npos) {
      ++at_;
    } else if (sees(no_break_space)) {
      at_ += no_break_space.size();
    } else if (sees("--")) {
      at_ = std::min(script_.find_first_of("\r\n", at_), script_.size());
    } else if (sees("/*")) {
      skip_block_comment();
    }
    return at_ != begin_;
  }

  void skip_block_comment() {
    std::size_t open = 0;
    while (at_ < script_.size()) {
      if (sees("/*")) {
        ++open;
        at_ += 2;
      } else if (sees("*/")) {
        at_ += 2;
        if (--open == 0) return;
      } else {
        ++at_;
      }
    }
    add(TokenKind::error, "This comment is never closed. End it with */.");
  }

  void read_token() {
    const char c = peek();
    if (c == '\'' || c == '"' || c == '`') {
      read_quoted(c);
    } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      read_number();
    } else if (sees_letter()) {
      while (sees_letter() || is_digit(peek())) ++at_;
      add(TokenKind::word, taken());
    } else if (sees("${")) {
      at_ += 2;
      while (sees_letter() || is_digit(peek())) ++at_;
      if (peek() == '}') ++at_;
      add(TokenKind::variable, taken());
    } else {
      read_symbol();
    }
  }

  void read_quoted(char quote) {
    std::string text;
    for (++at_; at_ < script_.size(); ++at_) {
      if (peek() == quote) {
        ++at_;
        if (peek() != quote) {
          if (quote != '\'' && text.empty())
            return add(TokenKind::error, "A name can't be empty. Empty text is ''.");
          return add(quote == '\'' ? TokenKind::string : TokenKind::quoted_name, std::move(text));
        }
      }
      text += peek();
    }
    add(TokenKind::error, std::string("This quote is never closed. End it with ") + quote + ".");
  }

  void skip_digits() {
    while (is_digit(peek()) || (peek() == '_' && is_digit(peek(1)))) ++at_;
  }

  void read_number() {
    skip_digits();
    if (peek() == '.') {
      ++at_;
      skip_digits();
    }
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      skip_digits();
    }
    const bool has_unit = sees_letter();
    while (has_unit && (sees_letter() || is_digit(peek()) || (peek() == '.' && is_digit(peek(1))))) ++at_;
    std::string text = taken();
    if (!has_unit) std::erase(text, '_');
    add(has_unit ? TokenKind::duration : TokenKind::number, std::move(text));
  }

  void read_symbol() {
    if (sees_curly_quote()) {
      at_ += curly_quotes[0].size();
      return add(TokenKind::error, "This quote is curly. Write ' around text, and \" around a name.");
    }
    const bool is_long =
        std::ranges::any_of(long_symbols, [&](std::string_view symbol) { return sees(symbol); });
    const bool is_known = is_long || short_symbols.find(peek()) != std::string_view::npos;
    at_ += is_long ? 2 : 1;
    if (is_known) return add(TokenKind::symbol, taken());
    add(TokenKind::error, "The character " + in_quotes(taken()) + " has no meaning here.");
  }

  std::string_view script_;
  std::size_t at_;
  std::size_t begin_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view script) { return Lexer(script).run(); }

}  // namespace tenon::sql
