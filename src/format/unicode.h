#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tenon::format {

bool is_utf8(std::string_view text);

/// As `replace_invalid_utf8`, but quick where the text is valid.
std::string repaired_utf8(std::string_view text);

/// Writes a character, up to four bytes, and returns its end.
char* print_utf8(char* out, char32_t code);

/// The character that two UTF-16 units make, if they are a surrogate pair.
std::optional<char32_t> joined_surrogates(char32_t high, char32_t low);
constexpr bool is_surrogate(char32_t unit) { return unit >= 0xD800 && unit <= 0xDFFF; }

}  // namespace tenon::format
