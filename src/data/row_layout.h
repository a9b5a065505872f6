#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "data/column.h"

namespace tenon {

/// Where a text ends in its row, at its widest.
using TextEnd = std::uint32_t;

/// A column that packed rows have.
struct PackedColumn {
  /// Its position in a batch.
  std::size_t column = 0;
  /// Not nested.
  Type type;
};

/// Doubles that have few decimal places, as prices do, stand for whole numbers of hundredths or the like.
/// Those are counted from a double at which they fill the lowest bits, so that close values have close words.
struct FixedPoint {
  static constexpr double origin = 0x1.8p52;
  static constexpr std::array scales = {1.0, 1e2, 1e4, 1e6};

  explicit FixedPoint(std::size_t pairs_of_places) : scale(scales[pairs_of_places]) {}

  std::uint64_t word_of(double value) const { return std::bit_cast<std::uint64_t>((value * scale) + origin); }
  double value_of(std::uint64_t word) const { return (std::bit_cast<double>(word) - origin) / scale; }

  double scale;
};

/// Where the rows of one batch have a word, and how: as its distance from `base`, in as many bytes as `mask`
/// has. For a text the word is where it ends in the row, and `base` is where the first text starts.
struct PackedCell {
  std::uint64_t base = 0;
  std::uint64_t mask = 0;
  std::uint32_t offset = 0;
  std::uint32_t null_offset = 0;
  /// 0 if no row is NULL.
  std::uint8_t null_bit = 0;
  /// Of a `FixedPoint`, or 0 if the word is the value itself.
  std::uint8_t pairs_of_places = 0;

  std::size_t bytes() const { return static_cast<std::size_t>(std::bit_width(mask)) / 8; }

  /// It may read into the padding after the last row.
  std::uint64_t word(const char* row) const {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t stored = 0;
    std::memcpy(&stored, row + offset, sizeof(stored));
    return base + (stored & mask);
  }
  bool is_null(const char* row) const { return (row[null_offset] & null_bit) != 0; }
};

/// A packed row has a header, and then its texts. The header has the end of each text, a bit for each value
/// that may be NULL, the fixed-size values, and the row's position in its batch if that is kept.
struct RowLayout {
  /// For any rows. The texts come first among the columns.
  static RowLayout plain(std::span<const PackedColumn> columns, bool keeps_positions);
  /// As small as the rows of this batch allow. A column that it lacks is NULL.
  static RowLayout tight(std::span<const PackedColumn> columns, bool keeps_positions, const Batch& batch);

  /// One for each column, and one for the position. A value that is wider than a word has only its offset.
  std::vector<PackedCell> cells;
  std::size_t header_bytes = 0;
};

}  // namespace tenon
