#include "expr/functions/characters.h"

#include <utf8proc.h>

#include <array>

namespace tenon::expr {
namespace {

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return is_ascii(byte); });
}

utf8proc_int32_t decode(std::string_view character) {
  utf8proc_int32_t code = 0;
  utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(character.data()),
                   static_cast<utf8proc_ssize_t>(character.size()), &code);
  return code;
}

// ASCII letters from `first` on change case by one bit; the library knows the others.
void append_recased(std::string_view text, char first, utf8proc_int32_t (*recase)(utf8proc_int32_t),
                    std::string& out) {
  while (!text.empty()) {
    const char byte = text.front();
    if (is_ascii(byte)) {
      out.push_back(byte >= first && byte < first + 26 ? static_cast<char>(byte ^ ' ') : byte);
      text.remove_prefix(1);
    } else {
      append_code_point(recase(decode(take_character(text))), out);
    }
  }
}

}  // namespace

void append_lower(std::string_view text, std::string& out) {
  append_recased(text, 'A', utf8proc_tolower, out);
}

void append_upper(std::string_view text, std::string& out) {
  append_recased(text, 'a', utf8proc_toupper, out);
}

void append_without_accents(std::string_view text, std::string& out) {
  if (is_ascii(text)) {
    out += text;
    return;
  }
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STRIPMARK);
  std::array<utf8proc_int32_t, 8> parts{};  // No character has more than four.
  while (!text.empty()) {
    int boundary = 0;
    auto count =
        utf8proc_decompose_char(decode(take_character(text)), parts.data(), parts.size(), options, &boundary);
    count =
        utf8proc_normalize_utf32(parts.data(), std::clamp<utf8proc_ssize_t>(count, 0, parts.size()), options);
    for (utf8proc_ssize_t i = 0; i < count; ++i) append_code_point(parts[i], out);
  }
}

std::size_t grapheme_bytes(std::string_view text) {
  if (is_ascii(text.substr(0, 2))) return 1;
  std::string_view rest = text;
  utf8proc_int32_t state = 0;
  for (utf8proc_int32_t previous = decode(take_character(rest)); !rest.empty(); take_character(rest)) {
    const utf8proc_int32_t next = decode(rest);
    if (utf8proc_grapheme_break_stateful(previous, next, &state)) break;
    previous = next;
  }
  return text.size() - rest.size();
}

bool is_space(std::string_view character) {
  return character.size() == 1 ? character[0] == ' '
                               : utf8proc_category(decode(character)) == UTF8PROC_CATEGORY_ZS;
}

char32_t code_point(std::string_view character) { return static_cast<char32_t>(decode(character)); }

bool append_code_point(std::int64_t code, std::string& out) {
  const auto narrow = static_cast<utf8proc_int32_t>(code);
  if (narrow != code || !utf8proc_codepoint_valid(narrow)) return false;
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(narrow, bytes.data()));
  return true;
}

}  // namespace tenon::expr
