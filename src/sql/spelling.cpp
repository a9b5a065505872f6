#include "sql/spelling.h"

#include <algorithm>

#include "base/names.h"
#include "sql/fault.h"
#include "sql/parser.h"

namespace tenon::sql {

std::string spell_name(std::string_view name) {
  const Tokens tokens(name);
  // These are names in most places, and start something else in some.
  const bool is_plain =
      tokens.sees(TokenKind::word) && tokens.peek().text == name && tokens.sees_name() &&
      !tokens.sees_any({"ALL", "ARRAY", "CONSTRAINT", "CURRENT_DATE", "CURRENT_TIMESTAMP", "IF", "INTERVAL",
                        "LATERAL", "MAP", "PRIMARY", "TABLE", "UNNEST", "VALUES", "WATERMARK"});
  return is_plain ? std::string(name) : between_quotes(name, '"');
}

std::string spell_text(std::string_view text) { return between_quotes(text, '\''); }

std::string whole_fragment(Fragment kind, std::string_view text) {
  try {
    Tokens tokens(text);
    if (tokens.sees(TokenKind::end)) return "";
    const std::size_t begin = tokens.begin();
    switch (kind) {
      case Fragment::expression: parse_expression(tokens); break;
      case Fragment::query: parse_query(tokens); break;
      case Fragment::type: parse_type(tokens); break;
    }
    const std::size_t end = tokens.span_from(begin).end;
    if (kind == Fragment::query) tokens.accept(";");
    if (!tokens.sees(TokenKind::end)) tokens.fail_expected("the end");
    return std::string(text.substr(begin, end - begin));
  } catch (const Fault& fault) {
    throw UsageError(fault.diagnostic.message);
  }
}

}  // namespace tenon::sql
