#include "expr/ordered_bytes.h"

#include <bit>

namespace tenon::expr {
namespace {

static_assert(std::endian::native == std::endian::little, "words are swapped to be compared as bytes");

// A list or a text that ends comes before any that goes on.
constexpr char end_mark = 0;
constexpr char value_mark = 1;
constexpr char null_mark = 2;
constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

void append_word(std::uint64_t word, Buffer<char>& out) {
  word = __builtin_bswap64(word);
  out.append({reinterpret_cast<const char*>(&word), sizeof(word)});
}

std::uint64_t read_word(ByteReader& in) { return __builtin_bswap64(in.get<std::uint64_t>()); }

// UTF-8 has no byte 0xFF, so every byte can move up by one to make way for the mark.
void append_text(std::string_view text, Buffer<char>& out) {
  char* at = out.room(text.size() + 1);
  for (const char byte : text) *at++ = static_cast<char>(byte + 1);
  *at++ = end_mark;
  out.set_end(at);
}

void read_text(ByteReader& in, Column& out) {
  std::string text;
  for (char byte = in.get<char>(); byte != end_mark; byte = in.get<char>())
    text += static_cast<char>(byte - 1);
  out.append_text(text);
}

bool is_at_end_mark(ByteReader in) { return in.get<char>() == end_mark; }

}  // namespace

void append_ordered_bytes(const Column& column, std::size_t row, Buffer<char>& out) {
  out.push_back(column.is_null(row) ? null_mark : value_mark);
  if (column.is_null(row)) return;
  switch (column.type.layout()) {
    case Layout::byte: out.push_back(column.values<char>()[row]); break;
    case Layout::word:
      append_word(static_cast<std::uint64_t>(ordered_word(column, row)) ^ sign_bit, out);
      break;
    case Layout::wide: {
      const auto value = static_cast<UInt128>(column.values<Int128>()[row]);
      append_word(static_cast<std::uint64_t>(value >> 64) ^ sign_bit, out);
      append_word(static_cast<std::uint64_t>(value), out);
      break;
    }
    case Layout::text: append_text(column.text(row), out); break;
    case Layout::list:
      for (std::size_t i = column.offsets[row]; i < column.offsets[row + 1]; ++i) {
        append_ordered_bytes(*column.children[0], i, out);
      }
      out.push_back(end_mark);
      break;
    case Layout::fields:
      for (const auto& child : column.children) append_ordered_bytes(*child, row, out);
  }
}

void read_ordered_bytes(ByteReader& in, Column& out) {
  if (in.get<char>() == null_mark) return out.append_null();
  switch (out.type.layout()) {
    case Layout::byte: out.append_value(in.get<bool>()); break;
    case Layout::word: append_ordered_word(static_cast<std::int64_t>(read_word(in) ^ sign_bit), out); break;
    case Layout::wide: {
      const UInt128 high = read_word(in) ^ sign_bit;
      out.append_value(static_cast<Int128>((high << 64) | read_word(in)));
      break;
    }
    case Layout::text: read_text(in, out); break;
    case Layout::list:
      while (!is_at_end_mark(in)) read_ordered_bytes(in, *out.children[0]);
      in.raw(1);
      out.finish_nested();
      break;
    case Layout::fields:
      for (const auto& child : out.children) read_ordered_bytes(in, *child);
      out.finish_nested();
  }
}

}  // namespace tenon::expr
