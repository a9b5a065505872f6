#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/time.h"
#include "data/type.h"

namespace tenon {

/// Values of one type, laid out as Arrow does, but that a boolean takes a byte and every integer a word.
///
/// One thread builds a column, by the appends or by filling the buffers; after that it is shared and
/// constant. A NULL holds zero, no text, no elements, or a NULL in each field.
struct Column {
  explicit Column(Type column_type);

  Type type;
  std::size_t size = 0;
  /// A set bit for each value that is not NULL. Rows past its end are not NULL, so it is empty if none is.
  Buffer<std::uint64_t> validity;
  /// The fixed-size values, or all the text.
  Buffer<char> data;
  /// For text and lists: `size + 1` positions, from 0.
  Buffer<std::uint32_t> offsets;
  std::vector<std::shared_ptr<Column>> children;

  bool may_have_nulls() const { return !validity.empty(); }
  bool is_null(std::size_t row) const {
    return row / 64 < validity.size() && ((validity[row / 64] >> (row % 64)) & 1) == 0;
  }

  /// `T` is the type that the column's layout names.
  template <class T>
  const T* values() const {
    return reinterpret_cast<const T*>(data.data());
  }
  template <class T>
  T* values() {
    return reinterpret_cast<T*>(data.data());
  }
  /// `buffer_padding` bytes may be read past its end.
  std::string_view text(std::size_t row) const { return {data.data() + offsets[row], length(row)}; }
  /// The bytes of a text, or the elements of a list.
  std::size_t length(std::size_t row) const { return offsets[row + 1] - offsets[row]; }

  /// Sets the size of a column of fixed-size values, which the caller then writes.
  template <class T>
  T* resize(std::size_t rows) {
    data.resize(rows * sizeof(T));
    size = rows;
    return values<T>();
  }
  /// Makes room for so many rows, with a guess at the length of a text.
  void reserve(std::size_t rows);
  /// Marks a row, and leaves its value to the caller.
  void set_null(std::size_t row) {
    if (row / 64 >= validity.size()) validity.resize((row / 64) + 1, ~std::uint64_t{0});
    validity[row / 64] &= ~(std::uint64_t{1} << (row % 64));
  }

  template <class T>
  void append_value(T value) {
    const std::size_t row = size;
    resize<T>(row + 1)[row] = value;
  }
  void append_text(std::string_view value);
  void append_null();
  /// Ends a nested value, whose elements or fields have been appended to the children.
  void finish_nested();
  /// `from` has the same layout.
  void append_rows(const Column& from, std::size_t first, std::size_t count);
  /// Drops the rows from `rows` on, and any nested value that was begun and not finished.
  void truncate(std::size_t rows);

  std::size_t allocated_bytes() const;
};

using ColumnPtr = std::shared_ptr<const Column>;

inline std::shared_ptr<Column> make_column(Type type) { return std::make_shared<Column>(std::move(type)); }
std::shared_ptr<Column> null_column(Type type, std::size_t rows);
std::shared_ptr<Column> repeated_text(std::string_view text, std::size_t rows);

/// The size of one value, or 0 for a layout whose values have no fixed size.
std::size_t value_bytes(Layout layout);

/// A position in a column's text or elements. Throws an Error past `limits::column_bytes`.
std::uint32_t checked_offset(std::size_t offset);

/// Some rows of a stream. A column that no later step uses is left out: its pointer is null.
struct Batch {
  std::size_t rows = 0;
  std::vector<ColumnPtr> columns;
};

std::size_t allocated_bytes(const Batch& batch);

/// BIGINT.
template <class Rows, class Word>
std::shared_ptr<Column> word_column(const Rows& rows, Word word_of) {
  auto column = make_column(Type::integer());
  auto* words = column->resize<std::uint64_t>(std::size(rows));
  for (const auto& row : rows) *words++ = static_cast<std::uint64_t>(std::invoke(word_of, row));
  return column;
}

}  // namespace tenon
