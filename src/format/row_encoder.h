#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "data/column.h"

namespace tenon::format {

enum class OutputFormat : std::uint8_t { csv, jsonl, table, parquet };

struct WriteOptions {
  OutputFormat format = OutputFormat::csv;

  // Only for CSV.
  char separator = ',';
  /// Not the separator.
  char decimal_mark = '.';
  bool header = true;
  /// With a byte-order mark and CRLF, and no cell that would be run as a formula.
  bool is_for_spreadsheet = false;
};

/// Turns rows into lines of CSV or JSON Lines.
class RowEncoder {
 public:
  RowEncoder(const Schema& schema, const WriteOptions& options);

  /// What stands before the first row: CSV's header, or nothing.
  const std::string& header() const { return header_; }

  /// Appends a line for each row. Many threads at once.
  void encode(const Batch& batch, Buffer<char>& out) const;

 private:
  /// Fixed text, with room after it so that it can be copied in whole vectors.
  struct Literal {
    explicit Literal(const std::string& text = {});

    std::string padded;
    std::size_t size;
  };

  /// The fixed text around a column's values: `,"ts":"` and `"`, or `,"ts":null`.
  struct Frame {
    Literal before;
    /// Whether `before` opens a quote.
    bool quoted = false;
    Literal null;
  };

  class Tile;

  WriteOptions options_;
  std::vector<Frame> frames_;
  Literal line_end_;
  /// The most that a line takes, apart from its strings and nested values.
  std::size_t fixed_bytes_ = 0;
  std::string header_;
};

}  // namespace tenon::format
