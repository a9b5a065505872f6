#include "sql/duration.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "base/names.h"
#include "data/text_parse.h"

namespace tenon::sql {
namespace {

/// The months in a unit of the calendar, or 0 for any other word.
std::int64_t months_in(std::string_view unit) {
  if (unit.ends_with('s')) unit.remove_suffix(1);
  if (unit == "month" || unit == "mon") return 1;
  if (unit == "quarter") return 3;
  return unit == "year" ? 12 : 0;
}

void skip_spaces(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
}

/// Takes `2 years` from the front, if such a part stands there.
std::optional<std::int64_t> take_months(std::string_view& text) {
  std::string_view rest = text;
  if (rest.starts_with('+')) rest.remove_prefix(1);
  std::int32_t count = 0;
  const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), count);
  if (error != std::errc()) return std::nullopt;
  rest.remove_prefix(static_cast<std::size_t>(stop - rest.data()));
  skip_spaces(rest);
  const std::string_view unit = rest.substr(0, rest.find(' '));
  if (months_in(unit) == 0) return std::nullopt;
  text = rest.substr(unit.size());
  skip_spaces(text);
  return count * months_in(unit);
}

}  // namespace

bool is_duration_unit(std::string_view word) { return parse_duration("1 " + std::string(word)).has_value(); }

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  skip_spaces(rest);
  if (rest.empty()) return std::nullopt;
  Duration duration;
  while (const std::optional<std::int64_t> months = take_months(rest)) duration.months += *months;
  if (rest.empty()) return duration;
  const std::optional<std::int64_t> span_ns = parse_interval(rest.substr(0, rest.find_last_not_of(' ') + 1));
  if (!span_ns) return std::nullopt;
  duration.span_ns = *span_ns;
  return duration;
}

}  // namespace tenon::sql
