#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/calendar.h"

namespace tenon::format {

enum class InputFormat : std::uint8_t { csv, jsonl };

enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big, windows1252 };

/// Which of `03/04/2025`'s first two numbers is the month.
enum class DateOrder : std::uint8_t { day_first, month_first };

/// What a number in a TIMESTAMP column counts.
enum class TimeUnit : std::uint8_t { seconds, milliseconds, microseconds, nanoseconds, excel_days };

/// How to read an input's files. What is left unset is detected in each file.
struct ReadOptions {
  InputFormat format = InputFormat::csv;

  std::optional<Encoding> encoding;
  std::optional<DateOrder> date_order;
  std::optional<TimeUnit> time_unit;
  /// Where times with no offset were written.
  TimeZone time_zone;
  /// Words that are NULL in every column.
  std::vector<std::string> nulls;
  /// Whether a CR with no LF after it ends a line.
  bool lone_cr = true;
  /// Whether each record came as a message of its own, so that advice about files would mislead.
  bool from_messages = false;

  // Only for CSV.
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  /// False if quotes are ordinary characters.
  bool quoting = true;
  std::optional<bool> header;
  /// The lines above the header.
  std::optional<std::uint64_t> skip_lines;
  /// Whether a row of empty fields is left out, or is a row of NULLs.
  std::optional<bool> skip_blank_rows;
};

/// Applies one entry of `WITH (...)`, once `options.format` is set. Returns false if there is no option of
/// that name. Throws a UsageError if the value is wrong, or the option is not one of this format.
bool set_read_option(ReadOptions& options, std::string_view name, std::span<const std::string> values);

/// For suggestions.
std::vector<std::string> read_option_names();

}  // namespace tenon::format
