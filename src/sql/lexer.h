#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/compile.h"

namespace tenon::sql {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

enum class TokenKind : std::uint8_t {
  word,  ///< A keyword, or a name without quotes.
  quoted_name,
  string,
  number,
  duration,  ///< A number with a unit, such as `5m`.
  variable,  ///< `${NAME}` outside a string.
  symbol,
  error,
  end,
};

struct Token {
  TokenKind kind = TokenKind::end;
  Span span;
  /// Without its quotes. An error has its message here.
  std::string text;
};

/// The last token is the end. Text that is no token gives an error token, so that later statements are still
/// checked.
std::vector<Token> tokenize(std::string_view script);

}  // namespace tenon::sql
