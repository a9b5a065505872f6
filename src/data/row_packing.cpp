#include "data/row_packing.h"

#include <algorithm>
#include <cstring>

namespace tenon {
namespace {

/// From the row's start.
using TextEnd = std::uint32_t;

/// Texts up to this long are copied in one move. A longer move would often reach into another cache line.
constexpr std::size_t short_text_bytes = 16;

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void store(char* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

template <class Work>
void with_value_type(Layout layout, Work work) {
  switch (layout) {
    case Layout::byte: work(std::uint8_t{}); break;
    case Layout::wide: work(Int128{}); break;
    default: work(std::int64_t{});
  }
}

bool is_text(const Type& type) { return type.layout() == Layout::text; }

}  // namespace

RowPacking::RowPacking(std::span<const Member> members, bool keeps_positions) {
  for (const bool texts : {false, true}) {
    bool is_first = true;
    for (const Member& member : members) {
      if (is_text(member.type) != texts) continue;
      places_.resize(std::max(places_.size(), member.column + 1), no_place);
      places_[member.column] = fields_.size();
      fields_.push_back({member, nulls_offset_, texts && std::exchange(is_first, false)});
      nulls_offset_ += texts ? sizeof(TextEnd) : value_bytes(member.type.layout());
    }
  }
  position_offset_ = nulls_offset_ + ((fields_.size() + 7) / 8);
  header_bytes_ = position_offset_ + (keeps_positions ? sizeof(std::uint32_t) : 0);
}

bool RowPacking::lacks_member(const Batch& batch) const {
  return std::ranges::any_of(fields_,
                             [&](const Place& field) { return !batch.columns[field.member.column]; });
}

struct RowPacking::Texts {
  const char* bytes;
  const std::uint32_t* offsets;
  std::size_t end_offset;
};

/// Some rows, which stay in the nearest cache from their first field to their last.
struct RowPacking::Tile {
  std::size_t first_row;
  std::span<std::uint32_t> starts;
  /// Of all the rows.
  char* bytes;
};

PackedRows RowPacking::pack(const Batch& batch) const {
  std::vector<Texts> texts;
  std::vector<ColumnPtr> stand_ins;
  std::size_t total = batch.rows * header_bytes_;
  for (const Place& field : fields_) {
    if (!is_text(field.member.type)) continue;
    const ColumnPtr& given = batch.columns[field.member.column];
    const Column& column =
        given ? *given : *stand_ins.emplace_back(null_column(field.member.type, batch.rows));
    texts.push_back({column.data.data(), column.offsets.data(), field.offset});
    total += column.offsets[batch.rows];
  }
  PackedRows rows{Buffer<char>(checked_offset(total)), Buffer<std::uint32_t>(batch.rows)};
  constexpr std::size_t tile_rows = 64;
  const std::size_t tile_bytes = tile_rows * total / std::max(batch.rows, tile_rows);
  for (std::size_t first = 0, start = 0; first < batch.rows; first += tile_rows) {
    const Tile tile{first, {&rows.starts[first], std::min(tile_rows, batch.rows - first)}, rows.bytes.data()};
    prefetch_stretch_to_write(tile.bytes + start, tile_bytes, std::max(tile_bytes, write_ahead_bytes));
    prefetch_stretch_to_write(tile.starts.data(), tile.starts.size_bytes());
    start = pack_texts(texts, tile, start, rows.longest_text);
    pack_nulls(batch, tile);
    pack_values(batch, tile);
  }
  return rows;
}

// Also lays the rows out from `start`, and returns where they end. They are written in order, because a short
// text is copied past its end.
std::size_t RowPacking::pack_texts(std::span<const Texts> texts, const Tile tile, std::size_t start,
                                   std::size_t& longest_text) const {
  const std::size_t header_bytes = header_bytes_;
  std::size_t longest = longest_text;
  for (std::size_t row = tile.first_row; std::uint32_t& row_start : tile.starts) {
    std::size_t end = header_bytes;
    for (const Texts& column : texts) {
      const std::size_t length = column.offsets[row + 1] - column.offsets[row];
      copy_padded(tile.bytes + start + end, column.bytes + column.offsets[row], length);
      end += length;
      longest = std::max(longest, length);
      store(tile.bytes + start + column.end_offset, static_cast<TextEnd>(end));
    }
    row_start = static_cast<std::uint32_t>(start);
    start += end;
    ++row;
  }
  longest_text = longest;
  return start;
}

void RowPacking::pack_nulls(const Batch& batch, const Tile tile) const {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    char* const bits = tile.bytes + nulls_offset_ + (i / 8);
    if (i % 8 == 0) {
      for (const std::uint32_t start : tile.starts) bits[start] = 0;
    }
    const Column* column = batch.columns[fields_[i].member.column].get();
    if (column != nullptr && !column->may_have_nulls()) continue;
    for (std::size_t row = tile.first_row; const std::uint32_t start : tile.starts) {
      const bool is_null = column == nullptr || column->is_null(row++);
      bits[start] = static_cast<char>(bits[start] | (static_cast<int>(is_null) << (i % 8)));
    }
  }
}

void RowPacking::pack_values(const Batch& batch, const Tile tile) const {
  for (const Place& field : fields_) {
    if (is_text(field.member.type)) continue;
    const Column* column = batch.columns[field.member.column].get();
    with_value_type(field.member.type.layout(), [&]<class T>(T zero) {
      char* const out = tile.bytes + field.offset;
      if (column == nullptr) {
        for (const std::uint32_t start : tile.starts) store(out + start, zero);
        return;
      }
      const T* values = column->values<T>() + tile.first_row;
#pragma GCC unroll 4
      for (const std::uint32_t start : tile.starts) store(out + start, *values++);
    });
  }
  if (header_bytes_ == position_offset_) return;
  char* const positions = tile.bytes + position_offset_;
  for (auto row = static_cast<std::uint32_t>(tile.first_row); const std::uint32_t start : tile.starts)
    store(positions + start, row++);
}

void RowPacking::unpack(std::span<const char* const> rows, std::size_t column, bool may_be_null,
                        Column& out) const {
  const std::size_t index = places_[column];
  const Place& field = fields_[index];
  const std::size_t first = out.size;
  if (is_text(field.member.type)) {
    unpack_texts(rows, field, out);
  } else {
    with_value_type(field.member.type.layout(), [&]<class T>(T /*zero*/) {
      T* values = out.resize<T>(first + rows.size()) + first;
      const std::size_t offset = field.offset;
      prefetch_stretch_to_write(values, rows.size() * sizeof(T));
      for (const char* row : rows) *values++ = load<T>(row + offset);
    });
  }
  if (!may_be_null) return;
  const std::size_t byte = nulls_offset_ + (index / 8);
  for (std::size_t begin = 0; begin < rows.size(); begin += 64) {
    std::uint64_t nulls = 0;
    for (std::size_t i = std::min(rows.size(), begin + 64); i-- > begin;) {
      nulls = (nulls << 1) | ((load<std::uint8_t>(rows[i] + byte) >> (index % 8)) & 1U);
    }
    if (nulls == 0) continue;
    out.validity.resize(((first + begin) / 64) + 1, ~std::uint64_t{0});
    out.validity.back() = ~nulls;
  }
}

void RowPacking::unpack_texts(std::span<const char* const> rows, const Place& field, Column& out) const {
  const auto text_of = [header = header_bytes_, offset = field.offset,
                        is_first = field.is_first_text](const char* row) {
    const std::size_t begin = is_first ? header : load<TextEnd>(row + offset - sizeof(TextEnd));
    return std::string_view(row + begin, load<TextEnd>(row + offset) - begin);
  };
  std::size_t total = out.data.size();
  std::size_t longest = 0;
  for (const char* row : rows) {
    total += text_of(row).size();
    longest = std::max(longest, text_of(row).size());
  }
  std::size_t end = out.data.size();
  out.data.resize(checked_offset(total));
  char* const bytes = out.data.data();
  std::uint32_t* offsets = out.offsets.room(rows.size());
  for (const char* row : rows) {
    prefetch_to_write(bytes + end);
    prefetch_to_write(offsets);
    const std::string_view text = text_of(row);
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

std::size_t RowPacking::bytes_read(std::size_t longest_text) const {
  const auto texts = static_cast<std::size_t>(
      std::ranges::count_if(fields_, [](const Place& field) { return is_text(field.member.type); }));
  if (texts == 0) return header_bytes_;
  return header_bytes_ + ((texts - 1) * std::min(longest_text, short_text_bytes)) +
         (longest_text <= short_text_bytes ? short_text_bytes : 2 * short_text_bytes);
}

std::uint32_t RowPacking::position(const char* row) const {
  return load<std::uint32_t>(row + position_offset_);
}

}  // namespace tenon
