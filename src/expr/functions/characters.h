#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/utf8.h"

// Valid UTF-8, by the character: here a character is a code point.
namespace tenon::expr {

inline std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

/// So many characters from the start, or all that there are.
inline std::string_view first_characters(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    ++end;
    while (end < text.size() && continues_character(text[end])) ++end;
  }
  return text.substr(0, end);
}

inline std::string_view last_characters(std::string_view text, std::size_t count) {
  std::size_t start = text.size();
  for (; count > 0 && start > 0; --count) {
    --start;
    while (start > 0 && continues_character(text[start])) --start;
  }
  return text.substr(start);
}

/// Removes the first character, and gives it.
inline std::string_view take_character(std::string_view& text) {
  const std::string_view character = first_characters(text, 1);
  text.remove_prefix(character.size());
  return character;
}

void append_lower(std::string_view text, std::string& out);
void append_upper(std::string_view text, std::string& out);
void append_without_accents(std::string_view text, std::string& out);

/// The bytes of the first character that a reader would see: a letter with its accents, or a whole emoji.
std::size_t grapheme_bytes(std::string_view text);

/// Whether it is a space of any width. Tabs and line ends are not.
bool is_space(std::string_view character);

char32_t code_point(std::string_view character);
/// False if there is no such character.
bool append_code_point(std::int64_t code, std::string& out);

}  // namespace tenon::expr
