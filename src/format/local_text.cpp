#include "format/local_text.h"

#include <algorithm>

#include "base/names.h"
#include "data/text_parse_cursor.h"

namespace tenon::format {
namespace {

constexpr std::string_view typographic_minus = "\u2212";

/// The bytes of the mark between thousands that the text starts with, or 0.
std::size_t group_mark_bytes(std::string_view text, char decimal_mark) {
  if (text.starts_with(decimal_mark == ',' ? '.' : ',') || text.starts_with('\'')) return 1;
  for (const std::string_view mark : {" ", "\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

enum class Reading : std::uint8_t { none, ungrouped, grouped };

/// Reads the text as a number with this decimal mark, into `plain`.
Reading read_number(std::string_view text, char mark, std::string& plain) {
  plain.clear();
  if (text.starts_with('-') || text.starts_with('+') || text.starts_with(typographic_minus)) {
    plain += text[0] == '+' ? '+' : '-';
    text.remove_prefix(text.starts_with(typographic_minus) ? typographic_minus.size() : 1);
  }
  TextCursor cursor(text);
  const std::string_view first = cursor.take_while(is_digit);
  plain += first;
  Reading reading = Reading::ungrouped;
  while (const std::size_t bytes = group_mark_bytes(cursor.rest(), mark)) {
    cursor = TextCursor(cursor.rest().substr(bytes));
    const std::string_view group = cursor.take_while(is_digit);
    if (group.size() != 3 || first.empty() || first.size() > 3 || first[0] == '0') return Reading::none;
    plain += group;
    reading = Reading::grouped;
  }
  if (cursor.take(mark)) {
    if (!is_digit(cursor.peek())) return Reading::none;
    plain.append(".").append(cursor.take_while(is_digit));
  } else if (first.empty()) {
    return Reading::none;
  }
  plain += cursor.rest();
  if (cursor.take('e') || cursor.take('E')) {
    if (!cursor.take('-')) cursor.take('+');
    if (cursor.take_while(is_digit).empty()) return Reading::none;
  }
  return cursor.at_end() ? reading : Reading::none;
}

/// From 1, or 0 if the word is neither a month's English name nor its first three letters.
int month_named(std::string_view word) {
  if (word.size() < 3) return 0;
  const auto* found = std::ranges::find_if(month_names, [&](std::string_view name) {
    return same_name(word, word.size() == 3 ? name.substr(0, 3) : name);
  });
  return found == month_names.end() ? 0 : static_cast<int>(found - month_names.begin()) + 1;
}

bool take_day_and_month(TextCursor& cursor, LocalDate& local) {
  if (!cursor.take_number(1, 2, local.date.day)) {
    local.date.month = month_named(cursor.take_letters());
    if (local.date.month == 0 || !cursor.take(' ') || !cursor.take_number(1, 2, local.date.day)) return false;
    cursor.take(',');
    return cursor.take(' ');
  }
  const char mark = cursor.peek();
  if (mark != '/' && mark != '-' && mark != '.' && mark != ' ') return false;
  cursor.take(mark);
  if (mark != ' ' && cursor.take_number(1, 2, local.date.month)) {
    local.mark = mark;
    return cursor.take(mark);
  }
  local.date.month = month_named(cursor.take_letters());
  return local.date.month != 0 && cursor.take(mark);
}

CivilDate swapped(CivilDate date) { return {.year = date.year, .month = date.day, .day = date.month}; }

bool spells_date(std::int64_t digits) {
  return digits >= 1900'00'00 && digits < 2100'00'00 &&
         is_valid({.year = static_cast<int>(digits / 1'00'00),
                   .month = static_cast<int>(digits / 1'00 % 1'00),
                   .day = static_cast<int>(digits % 1'00)});
}

/// Spreadsheets count from the last day of 1899, and believe in a 29 February 1900.
constexpr std::int64_t spreadsheet_day_zero = days_from_civil({1899, 12, 30});
constexpr std::int64_t false_leap_day = 60;

}  // namespace

bool is_null_word(std::string_view text) {
  if (text.size() > 4 || text.empty()) return text.empty();
  return text == "NA" || text == "\\N" || same_name(text, "null") || same_name(text, "n/a") || text == "#N/A";
}

char shown_decimal_mark(std::string_view text) {
  const std::size_t last = text.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const char mark = text[last];
  std::string plain;
  const bool only_so = read_number(text, mark, plain) != Reading::none &&
                       read_number(text, mark == ',' ? '.' : ',', plain) == Reading::none;
  return only_so ? mark : '\0';
}

bool is_number_with_comma(std::string_view text) {
  std::string plain;
  return text.find(',') != std::string_view::npos &&
         (read_number(text, ',', plain) != Reading::none || read_number(text, '.', plain) != Reading::none);
}

std::string_view plain_number(std::string_view text, NumberStyle style, std::string& storage) {
  const auto is_plain = [](char c) { return (c > ',' && c <= 'z') || c == '+'; };
  if (style.mark != ',' && std::ranges::all_of(text, is_plain)) return text;
  const char shown = style.is_settled ? style.mark : shown_decimal_mark(text);
  const char mark = style.mark == ',' || (style.mark == 0 && shown == ',') ? ',' : '.';
  const Reading reading = read_number(text, mark, storage);
  if (reading == Reading::ungrouped || (reading == Reading::grouped && shown == mark)) return storage;
  return text.find('.') == std::string_view::npos ? text : "?";
}

std::optional<DateOrder> LocalDate::shown_order() const {
  if (!needs_order() || is_valid(date) == is_valid(swapped(date))) return std::nullopt;
  return is_valid(date) ? DateOrder::day_first : DateOrder::month_first;
}

std::optional<Moment> LocalDate::moment(DateOrder order) const {
  return parse_moment_on(mark != 0 && order == DateOrder::month_first ? swapped(date) : date, rest);
}

std::optional<LocalDate> parse_local_date(std::string_view text) {
  TextCursor cursor(text);
  LocalDate local;
  if (!take_day_and_month(cursor, local)) return std::nullopt;
  if (!cursor.take_number(4, 4, local.date.year)) {
    if (!cursor.take_number(2, 2, local.date.year)) return std::nullopt;
    local.date.year += local.date.year < 69 ? 2000 : 1900;
    local.has_century = false;
  }
  if (cursor.rest().starts_with(", ")) cursor.take(',');
  if (!cursor.at_end() && cursor.peek() != ' ' && cursor.peek() != 'T') return std::nullopt;
  local.rest = cursor.rest();
  return local;
}

std::optional<TimeUnit> unit_by_size(Int128 whole_number) {
  const Int128 size = whole_number < 0 ? -whole_number : whole_number;
  if (size >= 100'000'000'000'000'000) return TimeUnit::nanoseconds;
  if (size >= 100'000'000'000'000) return TimeUnit::microseconds;
  const auto number = static_cast<std::int64_t>(whole_number);
  if ((number >= 1 && number <= last_day - spreadsheet_day_zero) || spells_date(number) ||
      spells_date(number / 1'00'00'00)) {
    return std::nullopt;
  }
  return size >= 100'000'000'000 ? TimeUnit::milliseconds : TimeUnit::seconds;
}

std::optional<Int128> counted_instant_ns(Int128 billionths, TimeUnit unit, TimeZone& zone) {
  if (unit != TimeUnit::excel_days) return floor_div<Int128>(billionths, ns_per_second / unit_ns(unit));
  const Int128 day = billionths / ns_per_second;
  if (billionths < 0 || day > last_day - spreadsheet_day_zero || day == false_leap_day) return std::nullopt;
  // A spreadsheet keeps milliseconds, which a fraction of a day only comes near.
  const auto clock_ns = static_cast<std::int64_t>(billionths % ns_per_second) * seconds_per_day;
  return utc_nanoseconds(
      {.days = static_cast<std::int64_t>(day) + spreadsheet_day_zero + (day < false_leap_day ? 1 : 0),
       .clock_ns = (clock_ns + (ns_per_ms / 2)) / ns_per_ms * ns_per_ms},
      zone);
}

}  // namespace tenon::format
