#pragma once

#include <string>
#include <vector>

#include "format/cutter.h"

namespace tenon::format {

/// How one CSV file was saved.
struct CsvLayout {
  Dialect dialect;
  /// A distinct name for each field; none if the file is empty.
  std::vector<std::string> names;
  bool has_header = true;
  /// Whether rows end in a separator that the header lacks.
  bool has_extra_separator = false;
  /// Whether a row of empty fields is left out, or is a row of NULLs.
  bool skips_empty_rows = true;
  bool may_have_decimal_commas = false;
};

/// Detects from the first lines what the options leave open, and passes over all that stands above the rows.
/// The declared columns, if there are any, help to find the header.
CsvLayout read_csv_layout(Cutter& cutter, const ReadOptions& options, const Schema& declared);

}  // namespace tenon::format
