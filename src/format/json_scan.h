#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "base/function_ref.h"
#include "format/cell.h"

// JSON, and the NaN and Infinity that Python writes into it, checked as it is passed over, whether or not a
// value is wanted. Numbers stay text, so none loses a digit. The text is padded UTF-8, and is followed by a
// line end or a NUL, which no routine passes. Each returns the end of what it has read, or null if that is
// not valid.
namespace tenon::format::json {

// The compiler's own vectors: SSE2 on x86-64, NEON on ARM64.
using Bytes = std::uint8_t __attribute__((vector_size(16)));

/// The first byte from here on that `stops` flags.
template <class Stops>
[[gnu::always_inline]] inline const char* find_first(const char* at, Stops stops) {
  for (;; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, at, sizeof(bytes));
    const auto flags = stops(bytes);
#ifdef __SSE2__
    using Chars = char __attribute__((vector_size(16)));
    const auto bits = static_cast<unsigned>(__builtin_ia32_pmovmskb128(std::bit_cast<Chars>(flags)));
    if (bits != 0) return at + std::countr_zero(bits);
#else
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(flags);
    if ((low | high) != 0) return at + ((low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8);
#endif
  }
}

inline const char* skip_spaces(const char* at) {
  while (*at == ' ' || *at == '\t') ++at;
  return at;
}

inline const char* skip_digits(const char* at) {
  return find_first(at, [](Bytes bytes) { return Bytes(bytes - '0') > 9; });
}

inline const char* skip_plain_text(const char* at) {
  return find_first(at, [](Bytes bytes) { return (bytes <= 0x1F) | (bytes == '"') | (bytes == '\\'); });
}

/// From a string's first escape to its closing quote.
const char* skip_escaped_text(const char* at);

/// From the opening quote.
[[gnu::always_inline]] inline const char* scan_string(const char* at, Cell& cell) {
  const char* end = skip_plain_text(at + 1);
  Form form = Form::string;
  if (*end != '"') [[unlikely]] {
    end = skip_escaped_text(end);
    if (end == nullptr) return nullptr;
    form = Form::escaped;
  }
  cell = make_cell(at + 1, end, form);
  return end + 1;
}

/// From the `e`.
const char* skip_exponent(const char* at);

[[gnu::always_inline]] inline const char* scan_number(const char* at, Cell& cell) {
  const char* whole = at + (*at == '-' ? 1 : 0);
  const char* end = skip_digits(whole);
  if (end == whole || (*whole == '0' && end != whole + 1)) return nullptr;
  if (*end == '.') {
    const char* fraction = end + 1;
    end = skip_digits(fraction);
    if (end == fraction) return nullptr;
  }
  if ((*end | ' ') == 'e') [[unlikely]] {
    end = skip_exponent(end);
    if (end == nullptr) return nullptr;
  }
  cell = make_cell(at, end, Form::literal);
  return end;
}

/// An object, an array or a word, within `depth` others. Nesting past `limits::value_nesting` is not valid.
const char* scan_other(const char* at, Cell& cell, std::size_t depth);

/// Any value, perhaps after spaces.
[[gnu::always_inline]] inline const char* scan_value(const char* at, Cell& cell, std::size_t depth) {
  if (static_cast<unsigned char>(*at) <= ' ') at = skip_spaces(at);
  if (*at == '"') return scan_string(at, cell);
  if (*at <= '9' && at[1] != 'I') return scan_number(at, cell);
  Cell other;  // So that the caller's can stay in registers.
  at = scan_other(at, other, depth);
  cell = other;
  return at;
}

/// A member's key, perhaps after spaces, and its colon.
[[gnu::always_inline]] inline const char* scan_key(const char* at, Cell& key) {
  at = skip_spaces(at);
  at = *at == '"' ? scan_string(at, key) : nullptr;
  if (at == nullptr) return nullptr;
  at = skip_spaces(at);
  return *at == ':' ? at + 1 : nullptr;
}

Cell unescape(Cell escaped, Scratch& scratch);

inline Cell unescaped(Cell cell, Scratch& scratch) {
  return cell.form == Form::escaped ? unescape(cell, scratch) : cell;
}

/// Visits the members of a valid object, or the elements of a valid array, whose keys are NULL.
void for_each_item(Cell nested, Scratch& scratch, FunctionRef<void(Cell key, Cell value)> visit);

/// The value that a text holds, as a CSV field does; it needs no padding. It takes the text's size and one
/// byte of scratch.
bool scan_embedded(std::string_view text, Scratch& scratch, Cell& cell);

}  // namespace tenon::format::json
