#pragma once

#include <string>
#include <string_view>

namespace tenon {

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }
/// The bytes of the UTF-8 character that the text starts with, or 0 if it starts with none. It is not empty.
std::size_t character_bytes(std::string_view text);

/// The text with U+FFFD for each byte that is not part of a UTF-8 character.
std::string replace_invalid_utf8(std::string_view text);

}  // namespace tenon
