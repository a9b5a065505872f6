#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/hash.h"
#include "expr/ordered_bytes.h"

// A value of any type, outside its column, as one of three plain types that compare as the values do.
// A View lasts until the next `read`; a Cell owns its value.
namespace tenon::expr {

struct WordCells {
  using Cell = std::int64_t;
  using View = Cell;

  View read(const Column& column, std::size_t row) const {
    return are_compared ? ordered_word(column, row) : column.values<Cell>()[row];
  }
  void write(View cell, Column& out) const {
    if (are_compared) {
      append_ordered_word(cell, out);
    } else {
      out.append_value(cell);
    }
  }

  /// If not, they are left as they are, which keeps the sign of a zero.
  bool are_compared = true;
};

struct WideCells {
  using Cell = Int128;
  using View = Cell;

  static View read(const Column& column, std::size_t row) { return column.values<Cell>()[row]; }
  static void write(View cell, Column& out) { out.append_value(cell); }
};

class ByteCells {
 public:
  using Cell = std::string;
  using View = std::string_view;

  View read(const Column& column, std::size_t row) {
    if (column.type.kind() == Kind::string) return column.text(row);
    bytes_.clear();
    append_ordered_bytes(column, row, bytes_);
    return {bytes_.data(), bytes_.size()};
  }
  static void write(const Cell& cell, Column& out) {
    if (out.type.kind() == Kind::string) {
      out.append_text(cell);
    } else {
      ByteReader bytes(cell);
      read_ordered_bytes(bytes, out);
    }
  }

 private:
  Buffer<char> bytes_;
};

constexpr std::size_t heap_bytes_of(Int128 /*cell*/) { return 0; }
inline std::size_t heap_bytes_of(const std::string& cell) {
  return cell.capacity() < sizeof(std::string) / 2 ? 0 : cell.capacity();
}

template <class Cell>
void save_cell(const Cell& cell, ByteWriter& out) {
  if constexpr (Plain<Cell>) {
    out.put(cell);
  } else {
    out.text(cell);
  }
}

template <class Cell>
Cell load_cell(ByteReader& in) {
  if constexpr (Plain<Cell>) {
    return in.get<Cell>();
  } else {
    return Cell(in.text());
  }
}

inline std::uint64_t hash_of(std::int64_t cell, std::uint64_t seed) {
  return mix(static_cast<std::uint64_t>(cell) ^ seed);
}
inline std::uint64_t hash_of(Int128 cell, std::uint64_t seed) {
  return hash_of(static_cast<std::int64_t>(cell), hash_of(static_cast<std::int64_t>(cell >> 64), seed));
}
inline std::uint64_t hash_of(std::string_view cell, std::uint64_t seed) { return hash_bytes(cell, seed); }

}  // namespace tenon::expr
