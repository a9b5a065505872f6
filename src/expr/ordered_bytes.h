#pragma once

#include "base/bytes.h"
#include "base/ordered_bits.h"
#include "data/column.h"

namespace tenon::expr {

/// Appends bytes that `memcmp` orders as `compare_values` orders the values. No value's bytes begin with
/// another's. The first byte says only whether the value is NULL.
void append_ordered_bytes(const Column& column, std::size_t row, Buffer<char>& out);

/// Takes the value that the bytes begin with, and appends it. They may be from a checkpoint.
void read_ordered_bytes(ByteReader& in, Column& out);

/// A value of the word layout, as a signed word that orders as the value does.
inline std::int64_t ordered_word(const Column& column, std::size_t row) {
  if (column.type.kind() == Kind::real) return ordered_bits(column.values<double>()[row]);
  return column.values<std::int64_t>()[row] ^ (column.type.is_uint64() ? INT64_MIN : 0);
}

inline void append_ordered_word(std::int64_t word, Column& out) {
  if (out.type.kind() == Kind::real) {
    out.append_value(from_ordered_bits(word));
  } else {
    out.append_value(word ^ (out.type.is_uint64() ? INT64_MIN : 0));
  }
}

}  // namespace tenon::expr
