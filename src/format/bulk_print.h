#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "data/type.h"

// Short cuts that print four values at a time, on machines that have the vectors for it. The text is that of
// text_print.h. Each returns the rows that it has printed, and may leave any of the others to the caller.
namespace tenon::format::bulk {

/// Up to 64 lines, which each get a value.
struct Lines {
  /// Where each ends, with room after it for the lead and `scalar_text_bytes`.
  char** ends = nullptr;
  std::size_t count = 0;
  /// A bit for each that wants its value.
  std::uint64_t rows = 0;
  /// Stands before each value. It has up to 16 bytes, and so many may be read.
  std::string_view lead;
};

std::uint64_t print_integers(const std::int64_t* values, const Lines& lines);
std::uint64_t print_reals(const double* values, const Lines& lines);
/// With `quoted`, a quote follows each.
std::uint64_t print_timestamps(const std::int64_t* values, const Type& type, bool quoted, const Lines& lines);

/// The bytes that `join_lines` may read after each line, and write after the last.
inline constexpr std::size_t join_padding = 256;

/// Copies the lines one after the other, on any machine. Few are longer than `usual_bytes`. `line_end` is
/// like a lead.
char* join_lines(std::span<char* const> starts, char* const* ends, std::size_t usual_bytes,
                 std::string_view line_end, char* out);

}  // namespace tenon::format::bulk
