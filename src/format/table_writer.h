#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "data/column.h"

namespace tenon::format {

/// Draws rows as a table for people to read. It takes its widths from the first rows and then streams; if a
/// later value needs more room, it draws the heading again, wider.
///
/// To fit the width it first cuts text, and then leaves out columns in the middle. It never cuts a number or
/// a time.
class TableWriter {
 public:
  static constexpr std::size_t any_width = std::numeric_limits<std::size_t>::max();

  /// It draws nothing until it has `rows_to_measure` rows, or is finished.
  TableWriter(const Schema& schema, std::size_t max_width, std::size_t rows_to_measure);

  /// Each returns the lines that are ready.
  std::string add(const Batch& batch);
  std::string finish();

 private:
  /// Text that is safe for a terminal, and the cells of the screen that it takes.
  struct Cell {
    std::string text;
    std::size_t width = 0;
  };

  struct Heading {
    Cell name;
    bool right_aligned = false;
    bool may_be_cut = false;
    std::size_t widest_value = 0;
  };

  /// A column on the screen.
  struct Shown {
    static constexpr std::size_t gap = std::numeric_limits<std::size_t>::max();

    /// Its place in the schema, or `gap` for the one that stands for those left out.
    std::size_t column = gap;
    std::size_t width = 1;
  };

  static Cell make_cell(std::string_view text, std::size_t max_width);
  std::vector<Shown> fit() const;
  bool outgrown(const std::vector<Shown>& wanted) const;
  std::string draw_waiting_rows();
  void draw_rule(const char* left, const char* middle, const char* right, std::string& out) const;
  void draw_row(const Cell* cells, std::string& out) const;

  std::size_t max_width_;
  std::size_t rows_to_measure_;
  std::vector<Heading> headings_;
  /// Empty until the first line is drawn.
  std::vector<Shown> shown_;
  /// Row after row.
  std::vector<Cell> waiting_;
  std::uint64_t rows_ = 0;
};

}  // namespace tenon::format
