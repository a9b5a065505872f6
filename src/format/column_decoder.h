#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/column.h"
#include "format/cell.h"
#include "format/conventions.h"

namespace tenon::format {

/// Where a column's cells come from.
struct Origin {
  const ReadOptions& options;
  const Conventions& conventions;
  const Chunk& chunk;
  /// As the file names it.
  std::string_view column;
  /// Whether its type was inferred, so that a value that it would damage does not fit.
  bool inferred = false;
};

/// A cell that is no value of its column's type.
struct Misfit {
  std::size_t cell = 0;
  /// The fields down to the value, each after a dot.
  std::string path;
  /// The value and what is wrong with it.
  std::string problem;
  /// The value is sound, and like all others of its kind can't be read until an option is set.
  bool needs_option = false;
};

/// Appends cells to one column, a run at a time, so that each loop knows one type.
class ColumnDecoder {
 public:
  /// The column outlives it.
  ColumnDecoder(Column& column, const Origin& origin) : column_(column), origin_(origin) {}
  virtual ~ColumnDecoder() = default;

  /// Appends a row for each cell, even for those that it adds to `misfits`. It may change the cells.
  void append(std::span<Cell> cells, std::vector<Misfit>& misfits);
  void append(PlainCells cells, std::vector<Misfit>& misfits);

 protected:
  virtual void decode(std::span<Cell> cells, std::vector<Misfit>& misfits) = 0;
  /// False if it needs them listed.
  virtual bool decode_plain(PlainCells /*cells*/, std::vector<Misfit>& /*misfits*/) { return false; }

  /// `"12kg" is not a BIGINT`.
  std::string not_of_type(std::string_view text) const;

  Column& column_;
  Origin origin_;

 private:
  Buffer<Cell> listed_;
};

std::unique_ptr<ColumnDecoder> make_decoder(Column& column, const Origin& origin);

/// For `make_decoder`.
std::unique_ptr<ColumnDecoder> make_scalar_decoder(Column& column, const Origin& origin);

/// The values that even a NULL of the type takes: one, and those of a ROW's fields.
std::size_t least_values(const Type& type);

}  // namespace tenon::format
