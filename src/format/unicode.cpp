#include "format/unicode.h"

#include <simdjson.h>

#include "base/utf8.h"

namespace tenon::format {

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string repaired_utf8(std::string_view text) {
  return is_utf8(text) ? std::string(text) : replace_invalid_utf8(text);
}

char* print_utf8(char* out, char32_t code) {
  const int more = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  *out++ = static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | (code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  return out;
}

std::optional<char32_t> joined_surrogates(char32_t high, char32_t low) {
  if (high >> 10 != 0xD800 >> 10 || low >> 10 != 0xDC00 >> 10) return std::nullopt;
  return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

}  // namespace tenon::format
