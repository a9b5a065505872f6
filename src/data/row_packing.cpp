#include "data/row_packing.h"

#include <algorithm>
#include <cstring>

namespace tenon {
namespace {

/// Texts up to this long are copied in one move. A longer move would often reach into another cache line.
constexpr std::size_t short_text_bytes = 16;

bool is_text(const PackedColumn& column) { return column.type.layout() == Layout::text; }

struct Texts {
  const char* bytes;
  const std::uint32_t* offsets;
  std::size_t end_offset;
};

/// Some rows, which stay in the nearest cache from their first cell to their last.
struct Tile {
  std::size_t first_row;
  std::span<std::uint32_t> starts;
  /// Of all the rows.
  char* bytes;
};

// Also lays the rows out from `start`, and returns where they end. They are written in order, because a short
// text is copied past its end.
std::size_t pack_texts(std::span<const Texts> texts, std::size_t header_bytes, const Tile tile,
                       std::size_t start, std::size_t& longest_text) {
  std::size_t longest = longest_text;
  for (std::size_t row = tile.first_row; std::uint32_t& row_start : tile.starts) {
    TextEnd end = 0;
    for (const Texts& column : texts) {
      const std::uint32_t length = column.offsets[row + 1] - column.offsets[row];
      copy_padded(tile.bytes + start + header_bytes + end, column.bytes + column.offsets[row], length);
      end += length;
      longest = std::max<std::size_t>(longest, length);
      std::memcpy(tile.bytes + start + column.end_offset, &end, sizeof(end));
    }
    row_start = static_cast<std::uint32_t>(start);
    start += header_bytes + end;
    ++row;
  }
  longest_text = longest;
  return start;
}

void pack_nulls(const Column* column, const PackedCell cell, const Tile tile) {
  char* const bits = tile.bytes + cell.null_offset;
  if (cell.null_bit == 1) {
    for (const std::uint32_t start : tile.starts) bits[start] = 0;
  }
  if (column != nullptr && !column->may_have_nulls()) return;
  for (std::size_t row = tile.first_row; const std::uint32_t start : tile.starts) {
    const bool is_null = column == nullptr || column->is_null(row++);
    bits[start] = static_cast<char>(bits[start] | (is_null ? cell.null_bit : 0));
  }
}

/// Writes the low bytes of what `value_of(row)` gives.
template <std::size_t Bytes, class ValueOf>
void pack_bytes(std::size_t offset, const Tile tile, ValueOf value_of) {
  char* const out = tile.bytes + offset;
  std::size_t row = tile.first_row;
#pragma GCC unroll 4
  for (const std::uint32_t start : tile.starts) {
    const auto value = value_of(row++);
    std::memcpy(out + start, &value, Bytes);
  }
}

template <std::size_t Bytes = sizeof(std::uint64_t), class WordOf>
void pack_words(const PackedCell cell, const Tile tile, WordOf word_of) {
  if (cell.bytes() == Bytes) {
    pack_bytes<Bytes>(cell.offset, tile,
                      [=](std::size_t row) -> std::uint64_t { return word_of(row) - cell.base; });
  } else if constexpr (Bytes > 1) {
    pack_words<Bytes - 1>(cell, tile, word_of);
  }
}

template <class T>
auto values_of(const Column& column) {
  return [values = column.values<T>()](std::size_t row) { return values[row]; };
}

void pack_values(const Column* column, Layout layout, const PackedCell cell, const Tile tile) {
  if (layout == Layout::wide) {
    pack_bytes<sizeof(Int128)>(cell.offset, tile, [column](std::size_t row) {
      return column != nullptr ? column->values<Int128>()[row] : 0;
    });
  } else if (column == nullptr) {
    pack_words(cell, tile, [](std::size_t /*row*/) { return std::uint64_t{0}; });
  } else if (layout == Layout::byte) {
    pack_bytes<1>(cell.offset, tile, values_of<std::uint8_t>(*column));
  } else if (cell.pairs_of_places == 0) {
    pack_words(cell, tile, values_of<std::uint64_t>(*column));
  } else {
    pack_words(cell, tile,
               [point = FixedPoint(cell.pairs_of_places),
                values = column->values<double>()](std::size_t row) { return point.word_of(values[row]); });
  }
}

template <class T, class ValueOf>
void append_values(std::size_t count, Column& out, ValueOf value_of) {
  const std::size_t first = out.size;
  T* const values = out.resize<T>(first + count) + first;
  prefetch_stretch_to_write(values, count * sizeof(T));
  for (std::size_t i = 0; i < count; ++i) values[i] = value_of(i);
}

/// `cell_of(i)` is that of row i, here and below.
template <class CellOf>
void unpack_values(std::span<const char* const> rows, CellOf cell_of, Column& out) {
  const auto word_of = [=](std::size_t i) { return cell_of(i).word(rows[i]); };
  if (out.type.layout() == Layout::byte) {
    append_values<std::uint8_t>(rows.size(), out,
                                [=](std::size_t i) { return static_cast<std::uint8_t>(word_of(i)); });
  } else if (out.type.layout() == Layout::wide) {
    append_values<Int128>(rows.size(), out, [=](std::size_t i) {
      Int128 value = 0;
      std::memcpy(&value, rows[i] + cell_of(i).offset, sizeof(value));
      return value;
    });
  } else if (out.type.kind() == Kind::real) {
    append_values<double>(rows.size(), out, [=](std::size_t i) {
      const std::size_t pairs = cell_of(i).pairs_of_places;
      return pairs == 0 ? std::bit_cast<double>(word_of(i)) : FixedPoint(pairs).value_of(word_of(i));
    });
  } else {
    append_values<std::uint64_t>(rows.size(), out, word_of);
  }
}

// A text starts where the one before it ends.
template <class CellOf>
void unpack_texts(std::span<const char* const> rows, CellOf cell_of, CellOf cell_before, bool is_first,
                  Column& out) {
  const auto text_of = [=](std::size_t i) {
    const std::size_t begin = is_first ? cell_of(i).base : cell_before(i).word(rows[i]);
    return std::string_view(rows[i] + begin, cell_of(i).word(rows[i]) - begin);
  };
  std::size_t total = out.data.size();
  std::size_t longest = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    total += text_of(i).size();
    longest = std::max(longest, text_of(i).size());
  }
  std::size_t end = out.data.size();
  out.data.resize(checked_offset(total));
  char* const bytes = out.data.data();
  std::uint32_t* offsets = out.offsets.room(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    prefetch_to_write(bytes + end);
    prefetch_to_write(offsets);
    const std::string_view text = text_of(i);
    if (longest <= short_text_bytes) {
      std::memcpy(bytes + end, text.data(), short_text_bytes);
    } else {
      copy_padded(bytes + end, text.data(), text.size());
    }
    end += text.size();
    *offsets++ = static_cast<std::uint32_t>(end);
  }
  out.offsets.set_end(offsets);
  out.size += rows.size();
}

/// The rows are the column's last.
template <class CellOf>
void unpack_nulls(std::span<const char* const> rows, CellOf cell_of, Column& out) {
  const std::size_t first = out.size - rows.size();
  for (std::size_t begin = 0; begin < rows.size(); begin += 64) {
    std::uint64_t nulls = 0;
    for (std::size_t i = std::min(rows.size(), begin + 64); i-- > begin;)
      nulls = (nulls << 1) | (cell_of(i).is_null(rows[i]) ? 1U : 0U);
    if (nulls == 0) continue;
    out.validity.resize(((first + begin) / 64) + 1, ~std::uint64_t{0});
    out.validity.back() = ~nulls;
    // A NULL holds zero, which a tight cell may not reach.
    for (; out.type.layout() == Layout::word && nulls != 0; nulls &= nulls - 1)
      out.values<std::uint64_t>()[first + begin + std::countr_zero(nulls)] = 0;
  }
}

std::vector<PackedColumn> with_texts_first(std::span<const PackedColumn> given) {
  std::vector columns(given.begin(), given.end());
  std::ranges::stable_partition(columns, is_text);
  return columns;
}

}  // namespace

RowPacking::RowPacking(std::span<const PackedColumn> columns, bool keeps_positions)
    : columns_(with_texts_first(columns)),
      keeps_positions_(keeps_positions),
      plain_(RowLayout::plain(columns_, keeps_positions)) {
  for (std::size_t place = 0; const PackedColumn& packed : columns_) {
    places_.resize(std::max(places_.size(), packed.column + 1), no_place);
    places_[packed.column] = place++;
  }
}

bool RowPacking::lacks_column(const Batch& batch) const {
  return std::ranges::any_of(columns_,
                             [&](const PackedColumn& packed) { return !batch.columns[packed.column]; });
}

PackedRows RowPacking::pack(const Batch& batch, Fit fit) const {
  RowLayout tight = fit == Fit::tight ? RowLayout::tight(columns_, keeps_positions_, batch) : RowLayout();
  const RowLayout& layout = fit == Fit::tight ? tight : plain_;
  const auto given = [&](std::size_t place) { return batch.columns[columns_[place].column].get(); };
  std::vector<Texts> texts;
  std::vector<ColumnPtr> stand_ins;
  std::size_t total = batch.rows * layout.header_bytes;
  for (std::size_t i = 0; i < columns_.size() && is_text(columns_[i]); ++i) {
    const Column& column =
        given(i) != nullptr ? *given(i) : *stand_ins.emplace_back(null_column(columns_[i].type, batch.rows));
    texts.push_back({column.data.data(), column.offsets.data(), layout.cells[i].offset});
    total += column.offsets[batch.rows];
  }

  PackedRows rows{Buffer<char>(checked_offset(total)), Buffer<std::uint32_t>(batch.rows)};
  constexpr std::size_t tile_rows = 64;
  const std::size_t tile_bytes = tile_rows * total / std::max(batch.rows, tile_rows);
  std::size_t longest_text = 0;
  for (std::size_t first = 0, start = 0; first < batch.rows; first += tile_rows) {
    const Tile tile{first, {&rows.starts[first], std::min(tile_rows, batch.rows - first)}, rows.bytes.data()};
    prefetch_stretch_to_write(tile.bytes + start, tile_bytes, std::max(tile_bytes, write_ahead_bytes));
    prefetch_stretch_to_write(tile.starts.data(), tile.starts.size_bytes());
    start = pack_texts(texts, layout.header_bytes, tile, start, longest_text);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      pack_nulls(given(i), layout.cells[i], tile);
      if (i >= texts.size()) pack_values(given(i), columns_[i].type.layout(), layout.cells[i], tile);
    }
    pack_words(layout.cells.back(), tile, std::identity());
  }
  rows.bytes_read = layout.header_bytes;
  if (!texts.empty()) {
    rows.bytes_read += ((texts.size() - 1) * std::min(longest_text, short_text_bytes)) +
                       (longest_text <= short_text_bytes ? short_text_bytes : 2 * short_text_bytes);
  } else {
    rows.bytes_read += sizeof(std::uint64_t) - 1;
  }
  rows.tight_cells = std::move(tight.cells);
  return rows;
}

void RowPacking::unpack(Located rows, std::size_t column, bool may_be_null, Column& out) const {
  const std::size_t place = places_[column];
  const auto unpack_by = [&](auto cells_at) {
    if (is_text(columns_[place])) {
      unpack_texts(rows.rows, cells_at(place), cells_at(place > 0 ? place - 1 : 0), place == 0, out);
    } else {
      unpack_values(rows.rows, cells_at(place), out);
    }
    if (may_be_null) unpack_nulls(rows.rows, cells_at(place), out);
  };
  // A cell that all rows share is taken by value, so that a loop keeps it in registers.
  if (rows.cells == nullptr) {
    unpack_by(
        [this](std::size_t at) { return [cell = plain_.cells[at]](std::size_t /*i*/) { return cell; }; });
  } else {
    unpack_by([cells = rows.cells](std::size_t at) {
      return [=](std::size_t i) -> const PackedCell& { return cells[i][at]; };
    });
  }
}

std::uint32_t RowPacking::position(Located rows, std::size_t i) const {
  const PackedCell* const cells = rows.cells != nullptr ? rows.cells[i] : plain_.cells.data();
  return static_cast<std::uint32_t>(cells[columns_.size()].word(rows.rows[i]));
}

}  // namespace tenon
