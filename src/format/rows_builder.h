#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/column_decoder.h"
#include "format/reader.h"

namespace tenon::format {

/// Builds the rows of one chunk, a tile at a time: some records are added, then each wanted column gets their
/// cells. A tile's text and cells stay in the nearest cache from the first column to the last.
class RowsBuilder {
 public:
  static constexpr std::size_t tile_rows = 256;

  RowsBuilder(const std::string& file, const Request& request, const ReadOptions& options,
              const Conventions& conventions, const Chunk& chunk);

  const Request& request() const { return request_; }
  std::size_t tile_size() const { return tile_size_; }

  void add_record(std::uint64_t line, std::string_view text) {
    rows_.lines.push_back(line);
    texts_[tile_size_++] = text;
  }

  /// A whole tile of records, each on one line. `text_of` lasts until the tile ends, and is seldom called.
  void add_records(std::uint64_t first_line, std::size_t count,
                   FunctionRef<std::string_view(std::size_t)> text_of);

  /// A record that does not come apart into cells.
  void reject(std::uint64_t line, std::string_view text, std::string message);

  /// A cell for each record of the tile. `name` is the column's in the file.
  void add_cells(std::size_t column, std::string_view name, std::span<Cell> cells);
  void add_cells(std::size_t column, std::string_view name, PlainCells cells);

  /// As `Rows` has them.
  bool seeks_stray() const { return request_.inferred && !rows_.stray; }
  void note_stray(std::uint64_t line, std::string_view name) { rows_.stray = {line, std::string(name)}; }
  void note_absent(std::size_t column) { absent_.push_back(column); }

  void end_tile();
  Rows finish();

 private:
  std::size_t rows_before_tile() const { return rows_.lines.size() - tile_size_; }
  std::uint64_t line(const Misfit& misfit) const { return rows_.lines[rows_before_tile() + misfit.cell]; }
  std::string_view text(std::size_t record) const { return text_of_ ? (*text_of_)(record) : texts_[record]; }
  template <class Cells>
  void decode(std::size_t column, std::string_view name, Cells cells);
  /// Acts on the misfits among the cells that were just added.
  void settle(std::size_t column, std::string_view name, std::span<const Cell> cells);
  [[noreturn]] void widen(std::size_t column, std::string_view name, const Misfit& misfit,
                          std::span<const Cell> cells) const;
  std::string message(std::size_t column, const Misfit& misfit) const;

  const std::string& file_;
  const Request& request_;
  const ReadOptions& options_;
  const Conventions& conventions_;
  const Chunk& chunk_;

  std::size_t tile_size_ = 0;
  std::array<std::string_view, tile_rows> texts_;
  std::optional<FunctionRef<std::string_view(std::size_t)>> text_of_;
  std::array<bool, tile_rows> is_spoiled_{};
  std::vector<Misfit> misfits_;
  Buffer<Cell> listed_;

  Rows rows_;
  std::vector<std::unique_ptr<ColumnDecoder>> decoders_;
  std::vector<std::shared_ptr<Column>> columns_;
  std::shared_ptr<Column> records_;
  /// The rows that hold a misfit, and are taken out at the end.
  std::vector<std::size_t> spoiled_;
  std::vector<std::size_t> absent_;
};

/// What is wrong with a record that is not UTF-8.
std::string not_utf8_message(std::string_view text);

}  // namespace tenon::format
