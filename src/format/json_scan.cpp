#include "format/json_scan.h"

#include <algorithm>
#include <charconv>

#include "base/limits.h"
#include "format/unicode.h"

namespace tenon::format::json {
namespace {

/// The four digits after `\u`.
const char* scan_unit(const char* at, char32_t& unit) {
  std::uint16_t value = 0;
  if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, at + 6, value, 16).ptr != at + 6)
    return nullptr;
  unit = value;
  return at + 6;
}

/// From the backslash. Half a surrogate pair is no character, so it is not valid.
const char* scan_escape(const char* at, char32_t& code) {
  switch (at[1]) {
    case '"':
    case '\\':
    case '/': code = static_cast<unsigned char>(at[1]); return at + 2;
    case 'b': code = '\b'; return at + 2;
    case 'f': code = '\f'; return at + 2;
    case 'n': code = '\n'; return at + 2;
    case 'r': code = '\r'; return at + 2;
    case 't': code = '\t'; return at + 2;
    default: break;
  }
  at = scan_unit(at, code);
  if (at == nullptr || !is_surrogate(code)) return at;
  char32_t low = 0;
  at = scan_unit(at, low);
  const auto joined = joined_surrogates(code, low);
  code = joined.value_or(0);
  return joined ? at : nullptr;
}

/// From the opening bracket.
template <class Visit>
const char* scan_items(const char* at, std::size_t depth, Visit visit) {
  const bool is_object = *at == '{';
  const char closing = is_object ? '}' : ']';
  at = skip_spaces(at + 1);
  if (*at == closing) return at + 1;
  while (true) {
    Cell key;
    Cell value;
    if (is_object) at = scan_key(at, key);
    if (at != nullptr) at = scan_value(at, value, depth + 1);
    if (at == nullptr) return nullptr;
    visit(key, value);
    if (*at != ',') at = skip_spaces(at);
    if (*at != ',') return *at == closing ? at + 1 : nullptr;
    ++at;
  }
}

}  // namespace

const char* skip_escaped_text(const char* at) {
  while (*at == '\\') {
    char32_t code = 0;
    at = scan_escape(at, code);
    if (at == nullptr) return nullptr;
    at = skip_plain_text(at);
  }
  return *at == '"' ? at : nullptr;
}

const char* skip_exponent(const char* at) {
  const char* digits = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
  const char* end = skip_digits(digits);
  return end == digits ? nullptr : end;
}

const char* scan_other(const char* at, Cell& cell, std::size_t depth) {
  const auto word = [&](std::string_view spelling) {
    return std::memcmp(at, spelling.data(), spelling.size()) == 0 ? at + spelling.size() : nullptr;
  };
  const char* end = nullptr;
  Form form = Form::literal;
  switch (*at) {
    case 'n': cell = {}; return word("null");
    case 't': end = word("true"); break;
    case 'f': end = word("false"); break;
    case 'N': end = word("NaN"); break;
    case 'I': end = word("Infinity"); break;
    case '-': end = word("-Infinity"); break;
    case '{':
    case '[':
      form = Form::nested;
      if (depth < limits::value_nesting) end = scan_items(at, depth, [](Cell, Cell) {});
      break;
    default: break;
  }
  if (end != nullptr) cell = make_cell(at, end, form);
  return end;
}

Cell unescape(Cell escaped, Scratch& scratch) {
  char* out = scratch.next();
  for (const char* at = escaped.start;;) {
    const char* stop = skip_plain_text(at);
    out = std::copy(at, stop, out);
    if (*stop == '"') return scratch.keep(out, Form::string);
    char32_t code = 0;
    at = scan_escape(stop, code);
    out = print_utf8(out, code);
  }
}

void for_each_item(Cell nested, Scratch& scratch, FunctionRef<void(Cell key, Cell value)> visit) {
  scan_items(nested.start, 0,
             [&](Cell key, Cell value) { visit(unescaped(key, scratch), unescaped(value, scratch)); });
}

bool scan_embedded(std::string_view text, Scratch& scratch, Cell& cell) {
  // A tab is what a line end is, to JSON: space between values, and not allowed in a string.
  char* start = scratch.next();
  char* end = std::replace_copy_if(
      text.begin(), text.end(), start, [](char c) { return c == '\n' || c == '\r'; }, '\t');
  *end = '\0';
  scratch.keep(end + 1, Form::field);
  const char* stop = scan_value(start, cell, 0);
  return stop != nullptr && skip_spaces(stop) == end;
}

}  // namespace tenon::format::json
