#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/reader.h"

// What the targets that read rows have in common.
namespace tenon::fuzz {

/// One of each kind, and some that are nested.
const std::vector<Type>& sample_types();

/// A file in memory, and how it is to be read.
struct TableFile {
  std::string_view bytes;
  format::ReadOptions options;
  /// Of each read, and of each block.
  std::size_t step = format::sample_bytes;
  bool is_pipe = false;

  format::Reader open() const;
};

struct Table {
  Batch rows;
  /// Where each row starts, and each bad row with its message.
  std::string places;
};

Table read_table(const TableFile& file, const Schema& columns, bool inferred = false);

/// A line for each row. Requires that it is UTF-8.
std::string rows_text(const Batch& rows);

/// Requires that the rows come back the same from CSV, JSON Lines and a checkpoint.
void check_round_trips(const Batch& rows);

}  // namespace tenon::fuzz
