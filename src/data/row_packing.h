#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/row_layout.h"

namespace tenon {

/// Rows with their values side by side, so that fetching one at random takes a cache miss or two, and not one
/// for each column.
struct PackedRows {
  Buffer<char> bytes;
  /// Where each row starts.
  Buffer<std::uint32_t> starts;
  /// Empty if they have the plain layout.
  std::vector<PackedCell> tight_cells;
  /// How much of a row is worth asking for ahead.
  std::size_t bytes_read = 0;
};

/// Packs some columns of a batch into rows, and back.
class RowPacking {
 public:
  /// Tight rows are often half the size, and take a little longer to pack and to read.
  enum class Fit : bool { plain, tight };

  /// Some rows of any batches.
  struct Located {
    std::span<const char* const> rows;
    /// The cells of each. It may be null if all are plain.
    const PackedCell* const* cells = nullptr;
  };

  RowPacking(std::span<const PackedColumn> columns, bool keeps_positions);

  bool has(std::size_t column) const { return column < places_.size() && places_[column] != no_place; }
  const Type& type(std::size_t column) const { return columns_[places_[column]].type; }
  bool lacks_column(const Batch& batch) const;

  /// A column that the batch lacks is NULL.
  PackedRows pack(const Batch& batch, Fit fit) const;
  /// They last as long as both do.
  const PackedCell* cells_of(const PackedRows& rows) const {
    return (rows.tight_cells.empty() ? plain_.cells : rows.tight_cells).data();
  }

  /// Appends the rows' values of a column. `may_be_null` false saves looking at their bits. The size of `out`
  /// is a multiple of 64.
  void unpack(Located rows, std::size_t column, bool may_be_null, Column& out) const;
  /// In its batch.
  std::uint32_t position(Located rows, std::size_t i) const;

 private:
  static constexpr std::size_t no_place = ~std::size_t{0};

  /// The texts first.
  std::vector<PackedColumn> columns_;
  /// For each column of a batch, its place among those.
  std::vector<std::size_t> places_;
  bool keeps_positions_;
  RowLayout plain_;
};

}  // namespace tenon
