#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/text_parse.h"
#include "format/read_options.h"

// How people and their programs spell values in files, beyond what CAST accepts. The text has no spaces
// around it.
namespace tenon::format {

/// Nothing at all, `NA`, `N/A`, `#N/A`, `null` or `\N`, which are NULL in any column but one of text.
bool is_null_word(std::string_view text);

/// How a column writes its numbers.
struct NumberStyle {
  /// The decimal mark, or 0 to take each value's own.
  char mark = '.';
  /// Whether that is certain, so that the other mark in `1,234` can only part thousands.
  bool is_settled = false;
};

/// The decimal mark, if the text is a number that can be read in only one way: `3,50` and `1,234.5`, not
/// `1,234`.
char shown_decimal_mark(std::string_view text);

/// Whether it is a number under some decimal mark, and has a comma.
bool is_number_with_comma(std::string_view text);

/// The text as CAST would read it: with a decimal point, a plain minus, and nothing between thousands. Text
/// that is no number in this style comes back as something that is no number to CAST. It may lie in
/// `storage`.
std::string_view plain_number(std::string_view text, NumberStyle style, std::string& storage);

/// A date that is not ISO 8601: `31.01.2025`, `1/31/2025`, `31-Jan-2025`, `January 31, 2025`.
struct LocalDate {
  /// As read with the day first, or as its month's name says.
  CivilDate date;
  /// Between its numbers, or 0 if its month has a name.
  char mark = 0;
  bool has_century = true;
  /// What follows the year.
  std::string_view rest;

  /// Whether it takes the file, or an option, to say which number is the month. With dots the day is first.
  bool needs_order() const { return mark == '/' || mark == '-'; }
  /// The order, if it needs one and only one gives a date.
  std::optional<DateOrder> shown_order() const;
  std::optional<Moment> moment(DateOrder order) const;
};

std::optional<LocalDate> parse_local_date(std::string_view text);

/// The unit of Unix time that puts a number between 1973 and 5138, or seconds. Nothing if the number could as
/// well be a spreadsheet's day, or the digits of a date such as 20250131.
std::optional<TimeUnit> unit_by_size(Int128 whole_number);

/// The instant that a count, given in billionths, stands for. `zone` applies to a spreadsheet's days.
std::optional<Int128> counted_instant_ns(Int128 billionths, TimeUnit unit, TimeZone& zone);

/// The length of any unit but a spreadsheet's day.
constexpr std::int64_t unit_ns(TimeUnit unit) {
  if (unit == TimeUnit::seconds) return ns_per_second;
  if (unit == TimeUnit::milliseconds) return ns_per_ms;
  return unit == TimeUnit::microseconds ? ns_per_us : 1;
}

}  // namespace tenon::format
