#include "data/compare.h"

#include <algorithm>

#include "base/ordered_bits.h"

namespace tenon {
namespace {

template <class T>
std::weak_ordering compare_as(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row) {
  return a.values<T>()[a_row] <=> b.values<T>()[b_row];
}

std::weak_ordering compare_lists(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row) {
  const std::size_t shared = std::min(a.length(a_row), b.length(b_row));
  for (std::size_t i = 0; i < shared; ++i) {
    const auto order =
        compare_values(*a.children[0], a.offsets[a_row] + i, *b.children[0], b.offsets[b_row] + i);
    if (std::is_neq(order)) return order;
  }
  return a.length(a_row) <=> b.length(b_row);
}

// Seven bits a byte, and never the single byte 0, which stands for NULL.
void append_number(UInt128 number, Buffer<char>& out) {
  constexpr std::size_t longest = 19;
  char* at = out.room(longest);
  for (++number; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
  *at++ = static_cast<char>(number);
  out.set_end(at);
}

void append_signed(Int128 number, Buffer<char>& out) {
  append_number((static_cast<UInt128>(number) << 1) ^ static_cast<UInt128>(number >> 127), out);
}

}  // namespace

std::weak_ordering compare_values(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row) {
  if (a.is_null(a_row) || b.is_null(b_row)) return a.is_null(a_row) <=> b.is_null(b_row);
  switch (a.type.layout()) {
    case Layout::byte: return compare_as<std::uint8_t>(a, a_row, b, b_row);
    case Layout::wide: return compare_as<Int128>(a, a_row, b, b_row);
    case Layout::text: return a.text(a_row) <=> b.text(b_row);
    case Layout::list: return compare_lists(a, a_row, b, b_row);
    case Layout::word:
      if (a.type.kind() == Kind::real) {
        return ordered_bits(a.values<double>()[a_row]) <=> ordered_bits(b.values<double>()[b_row]);
      }
      return a.type.is_uint64() ? compare_as<std::uint64_t>(a, a_row, b, b_row)
                                : compare_as<std::int64_t>(a, a_row, b, b_row);
    case Layout::fields: break;
  }
  for (std::size_t i = 0; i < a.children.size(); ++i) {
    const auto order = compare_values(*a.children[i], a_row, *b.children[i], b_row);
    if (std::is_neq(order)) return order;
  }
  return std::weak_ordering::equivalent;
}

void append_key_bytes(const Column& column, std::size_t row, Buffer<char>& out) {
  if (column.is_null(row)) {
    out.push_back(0);
    return;
  }
  switch (column.type.layout()) {
    case Layout::byte: append_number(column.values<std::uint8_t>()[row], out); break;
    case Layout::wide: append_signed(column.values<Int128>()[row], out); break;
    case Layout::word:
      append_signed(column.type.kind() == Kind::real ? ordered_bits(column.values<double>()[row])
                                                     : column.values<std::int64_t>()[row],
                    out);
      break;
    case Layout::text:
      append_number(column.length(row), out);
      out.append(column.text(row));
      break;
    case Layout::list:
      append_number(column.length(row), out);
      for (std::size_t i = column.offsets[row]; i < column.offsets[row + 1]; ++i) {
        append_key_bytes(*column.children[0], i, out);
      }
      break;
    case Layout::fields:
      out.push_back(1);
      for (const auto& child : column.children) append_key_bytes(*child, row, out);
  }
}

}  // namespace tenon
