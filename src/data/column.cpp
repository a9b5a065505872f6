#include "data/column.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/limits.h"

namespace tenon {

Column::Column(Type column_type) : type(std::move(column_type)) {
  const Layout layout = type.layout();
  if (layout == Layout::text || layout == Layout::list) offsets.push_back(0);
  if (layout == Layout::text) data.reserve(0);
  for (const Field& child : type.children()) children.push_back(make_column(child.type));
}

void Column::reserve(std::size_t rows) {
  constexpr std::size_t guessed_text_bytes = 16;
  if (!offsets.empty()) offsets.reserve(rows + 1);
  data.reserve(rows * (type.layout() == Layout::text ? guessed_text_bytes : value_bytes(type.layout())));
}

void Column::append_text(std::string_view value) {
  data.append(value);
  offsets.push_back(checked_offset(data.size()));
  ++size;
}

void Column::append_null() {
  const Layout layout = type.layout();
  if (layout == Layout::fields) {
    for (const auto& child : children) child->append_null();
  } else if (!offsets.empty()) {
    offsets.push_back(offsets.back());
  } else {
    data.resize(data.size() + value_bytes(layout), 0);
  }
  set_null(size++);
}

void Column::finish_nested() {
  if (!offsets.empty()) offsets.push_back(checked_offset(children[0]->size));
  ++size;
}

void Column::append_rows(const Column& from, std::size_t first, std::size_t count) {
  if (count == 0) return;
  const Layout layout = type.layout();
  if (layout == Layout::fields) {
    for (std::size_t i = 0; i < children.size(); ++i)
      children[i]->append_rows(*from.children[i], first, count);
  } else if (!offsets.empty()) {
    const std::uint32_t* source = from.offsets.data() + first;
    const std::size_t length = source[count] - source[0];
    const std::uint32_t shift = checked_offset(offsets.back() + length) - source[count];
    std::uint32_t* out = offsets.room(count);
    for (std::size_t i = 0; i < count; ++i) out[i] = source[i + 1] + shift;
    offsets.set_end(out + count);
    if (layout == Layout::text) {
      data.append({from.data.data() + source[0], length});
    } else {
      children[0]->append_rows(*from.children[0], source[0], length);
    }
  } else {
    const std::size_t bytes = value_bytes(layout);
    data.append({from.data.data() + (first * bytes), count * bytes});
  }
  if (from.may_have_nulls()) {
    for (std::size_t i = 0; i < count; ++i) {
      if (from.is_null(first + i)) set_null(size + i);
    }
  }
  size += count;
}

void Column::truncate(std::size_t rows) {
  size = rows;
  if (rows / 64 < validity.size()) {
    validity[rows / 64] |= ~std::uint64_t{0} << (rows % 64);
    validity.resize((rows + 63) / 64);
  }
  if (!offsets.empty()) offsets.resize(rows + 1);
  switch (type.layout()) {
    case Layout::text: data.resize(offsets.back()); break;
    case Layout::list: children[0]->truncate(offsets.back()); break;
    case Layout::fields:
      for (const auto& child : children) child->truncate(rows);
      break;
    default: data.resize(rows * value_bytes(type.layout()));
  }
}

std::size_t Column::allocated_bytes() const {
  std::size_t bytes =
      sizeof(Column) + validity.allocated_bytes() + data.allocated_bytes() + offsets.allocated_bytes();
  for (const auto& child : children) bytes += child->allocated_bytes();
  return bytes;
}

std::size_t allocated_bytes(const Batch& batch) {
  std::size_t bytes = 0;
  for (const ColumnPtr& column : batch.columns) bytes += column ? column->allocated_bytes() : 0;
  return bytes;
}

std::shared_ptr<Column> null_column(Type type, std::size_t rows) {
  auto column = make_column(std::move(type));
  for (std::size_t row = 0; row < rows; ++row) column->append_null();
  return column;
}

std::size_t value_bytes(Layout layout) {
  switch (layout) {
    case Layout::byte: return 1;
    case Layout::word: return sizeof(std::int64_t);
    case Layout::wide: return sizeof(Int128);
    default: return 0;
  }
}

std::uint32_t checked_offset(std::size_t offset) {
  if (offset > limits::column_bytes) {
    throw Error(
        fmt::format("one column of a batch of rows would pass the limit of {} bytes", limits::column_bytes));
  }
  return static_cast<std::uint32_t>(offset);
}

std::shared_ptr<Column> repeated_text(std::string_view text, std::size_t rows) {
  auto column = make_column(Type::string());
  for (std::size_t row = 0; row < rows; ++row) column->append_text(text);
  return column;
}

}  // namespace tenon
