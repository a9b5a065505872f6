#include "data/row_layout.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace tenon {
namespace {

/// Of the fewest whole bytes that hold the word.
std::uint64_t mask_for(std::uint64_t greatest) {
  return greatest == 0 ? 0 : ~std::uint64_t{0} >> (std::countl_zero(greatest) / 8 * 8);
}

/// The words of the values that are not NULL lie in it.
struct Range {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();

  void include(std::uint64_t word) {
    least = std::min(least, static_cast<std::int64_t>(word));
    greatest = std::max(greatest, static_cast<std::int64_t>(word));
  }
  PackedCell cell() const {
    const auto base = static_cast<std::uint64_t>(least);
    return {base, least < greatest ? mask_for(static_cast<std::uint64_t>(greatest) - base) : 0};
  }
};

template <class T, class WordOf>
Range range_of(const Column& column, WordOf word_of) {
  const T* const values = column.values<T>();
  Range range;
  if (!column.may_have_nulls()) {
    for (const T value : std::span(values, column.size)) range.include(word_of(value));
    return range;
  }
  for (std::size_t row = 0; row < column.size; ++row) {
    if (!column.is_null(row)) range.include(word_of(values[row]));
  }
  return range;
}

// Bit for bit, so that neither a rounding nor -0.0 can slip through.
bool come_back_exactly(std::span<const double> values, FixedPoint point) {
  std::uint64_t differences = 0;
  for (const double value : values)
    differences |= std::bit_cast<std::uint64_t>(point.value_of(point.word_of(value))) ^
                   std::bit_cast<std::uint64_t>(value);
  return differences == 0;
}

std::optional<PackedCell> fixed_point_cell(const Column& column) {
  // Further out, a word could depend on whether the processor rounds the product before it adds.
  constexpr auto origin = std::bit_cast<std::int64_t>(FixedPoint::origin);
  constexpr std::int64_t reach = std::int64_t{1} << 50;
  const std::span values(column.values<double>(), column.size);
  constexpr std::size_t sample_values = 16;
  for (std::size_t pairs = 1; pairs < FixedPoint::scales.size(); ++pairs) {
    const FixedPoint point(pairs);
    if (!come_back_exactly(values.first(std::min(sample_values, values.size())), point) ||
        !come_back_exactly(values, point))
      continue;
    const Range range = range_of<double>(column, [point](double value) { return point.word_of(value); });
    if (range.least < origin - reach || range.greatest > origin + reach) break;
    PackedCell cell = range.cell();
    cell.pairs_of_places = static_cast<std::uint8_t>(pairs);
    return cell;
  }
  return std::nullopt;
}

PackedCell plain_cell(const Type& type) {
  switch (type.layout()) {
    case Layout::byte: return {.mask = 0xFF};
    case Layout::text: return {.mask = std::numeric_limits<TextEnd>::max()};
    default: return {.mask = ~std::uint64_t{0}};
  }
}

PackedCell tight_cell(const Column& column) {
  if (column.type.layout() != Layout::word) return plain_cell(column.type);
  if (column.type.kind() != Kind::real) return range_of<std::uint64_t>(column, std::identity()).cell();
  return fixed_point_cell(column).value_or(plain_cell(column.type));
}

std::uint32_t longest_text(const Column& column) {
  const std::uint32_t* const offsets = column.offsets.data();
  std::uint32_t longest = 0;
  for (std::size_t row = 0; row < column.size; ++row)
    longest = std::max(longest, offsets[row + 1] - offsets[row]);
  return longest;
}

/// Gives the cells their places. One that is to have a bit for NULL comes with any.
RowLayout laid_out(std::span<const PackedColumn> columns, std::vector<PackedCell> cells) {
  const auto texts = static_cast<std::size_t>(std::ranges::count(
      columns, Layout::text, [](const PackedColumn& column) { return column.type.layout(); }));
  std::size_t end = 0;
  const auto place = [&](std::size_t i) {
    const bool is_wide = i < columns.size() && columns[i].type.layout() == Layout::wide;
    cells[i].offset = static_cast<std::uint32_t>(end);
    end += is_wide ? sizeof(Int128) : cells[i].bytes();
  };
  for (std::size_t i = 0; i < texts; ++i) place(i);
  std::size_t bits = 0;
  for (PackedCell& cell : cells) {
    if (cell.null_bit == 0) continue;
    cell.null_offset = static_cast<std::uint32_t>(end + (bits / 8));
    cell.null_bit = static_cast<std::uint8_t>(1U << (bits++ % 8));
  }
  end += (bits + 7) / 8;
  for (std::size_t i = texts; i < cells.size(); ++i) place(i);
  // A text's end is written whole, over what follows it. And a row with no bytes would have no address.
  end = std::max<std::size_t>(end, texts > 0 ? cells[texts - 1].offset + sizeof(TextEnd) : 1);
  for (std::size_t i = 0; i < texts; ++i) cells[i].base = end;
  return {std::move(cells), end};
}

}  // namespace

RowLayout RowLayout::plain(std::span<const PackedColumn> columns, bool keeps_positions) {
  std::vector<PackedCell> cells;
  for (const PackedColumn& column : columns) cells.emplace_back(plain_cell(column.type)).null_bit = 1;
  cells.push_back({.mask = keeps_positions ? std::numeric_limits<std::uint32_t>::max() : 0});
  return laid_out(columns, std::move(cells));
}

RowLayout RowLayout::tight(std::span<const PackedColumn> columns, bool keeps_positions, const Batch& batch) {
  std::vector<PackedCell> cells;
  cells.reserve(columns.size() + 1);
  std::uint64_t most_text_bytes = 0;
  for (const PackedColumn& packed : columns) {
    const Column* const column = batch.columns[packed.column].get();
    PackedCell& cell = cells.emplace_back();
    if (packed.type.layout() == Layout::text) {
      most_text_bytes += column != nullptr ? longest_text(*column) : 0;
      cell.mask = mask_for(most_text_bytes) & std::numeric_limits<TextEnd>::max();
    } else if (column != nullptr) {
      cell = tight_cell(*column);
    }
    cell.null_bit = column == nullptr || column->may_have_nulls() ? 1 : 0;
  }
  cells.push_back({.mask = keeps_positions ? mask_for(batch.rows) : 0});
  return laid_out(columns, std::move(cells));
}

}  // namespace tenon
