#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"

// The loops that look at every byte, 64 at a time, with the widest vectors that the machine has. But for
// `is_ascii`, they read up to `buffer_padding` bytes past the text.
namespace tenon::format {

/// Where records and fields end. A quote opens only at the start of a field.
struct Dialect {
  char separator = ',';
  bool quoting = false;
  /// Whether a space follows each separator, and is no part of the field.
  bool spaced = false;
  /// Whether a CR with no LF after it ends a line. LF and CRLF always do.
  bool lone_cr = true;
};

struct QuoteState {
  /// All ones within quotes.
  std::uint64_t inside = 0;
  /// 1 if the last byte closed them.
  std::uint64_t just_closed = 0;
};

/// How far a search for the last whole record has come.
struct RecordSearch {
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  QuoteState quotes;
  /// The whole records among them.
  std::size_t record_bytes = 0;
  std::uint64_t record_lines = 0;
};

/// Carries the search on, from a multiple of 64 bytes, to the end of a text that starts with a record. If
/// that ends in CR, the byte after it must be the real one.
void search_records(std::string_view text, const Dialect& dialect, RecordSearch& search);

/// The places of the fields of some records. The CR of a CRLF is still part of the last field.
struct FieldIndex {
  /// Field `i` lies between `ends[i]` and `ends[i + 1]`, both left out. `ends[0]` is -1.
  Buffer<std::uint32_t> ends = Buffer<std::uint32_t>::scratch();
  /// For each record, the count of fields up to its end.
  Buffer<std::uint32_t> records = Buffer<std::uint32_t>::scratch();
  /// The places of the line ends within quotes.
  Buffer<std::uint32_t> inner_lines;
  bool has_crlfs = false;
  bool has_quotes = false;
  bool has_doubled_quotes = false;
  /// Whether some field goes on after its closing quote.
  bool has_text_after_quotes = false;
};

FieldIndex index_fields(std::string_view text, const Dialect& dialect);

/// The places of the line ends, after a -1. That of a CRLF is its LF's. The dialect has no quoting.
Buffer<std::uint32_t> index_lines(std::string_view text, const Dialect& dialect);

/// Where the text of a line ends, given the place of its line end.
inline std::uint32_t without_cr(const char* text, std::uint32_t begin, std::uint32_t end) {
  return end > begin && text[end - 1] == '\r' ? end - 1 : end;
}

bool is_ascii(std::string_view text);

/// The functions above, for one instruction set.
struct Scanner {
  void (*search_records)(std::string_view text, Dialect dialect, RecordSearch& search);
  FieldIndex (*index_fields)(std::string_view text, const Dialect& dialect);
  Buffer<std::uint32_t> (*index_lines)(std::string_view text, const Dialect& dialect);
  bool (*is_ascii)(std::string_view text);
};

/// Those that this machine can run. The last has the widest vectors, and is the one in use.
std::vector<Scanner> usable_scanners();

}  // namespace tenon::format
