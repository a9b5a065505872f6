#include "data/text_parse.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/names.h"
#include "data/text.h"

namespace tenon {
namespace {

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Whether there was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<std::int64_t> parse_exponent(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty() || !text.empty()) return std::nullopt;
  constexpr std::int64_t past_any_text = std::int64_t{1} << 40;
  std::int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min((exponent * 10) + (digit - '0'), past_any_text);
  return negative ? -exponent : exponent;
}

template <class Stored, class Parsed>
bool append_if_any(Column& column, const std::optional<Parsed>& value) {
  if (value) column.append_value(static_cast<Stored>(*value));
  return value.has_value();
}

std::optional<std::int64_t> parse_instant(std::string_view text, const Type& type) {
  const auto moment = parse_moment(text);
  if (!moment) return std::nullopt;
  if (type.kind() == Kind::date) return moment->days;
  TimeZone utc;
  return timestamp_ticks(utc_nanoseconds(*moment, utc), type);
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

std::string_view trim_spaces(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<bool> parse_boolean(std::string_view text) {
  static constexpr std::array<std::string_view, 10> words = {"true", "false", "1",  "0", "t",
                                                             "f",    "yes",   "no", "y", "n"};
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (text.size() == words[i].size() && same_name(text, words[i])) return i % 2 == 0;
  }
  return std::nullopt;
}

std::optional<Scaled> parse_scaled(std::string_view text, int scale) {
  const bool negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  const auto exponent = parse_exponent(text);
  if (!exponent || (whole.empty() && fraction.empty())) return std::nullopt;

  constexpr Int128 full = powers_of_ten[Type::max_decimal_digits - 1];
  // The digits that are still to come before the point of the result.
  std::int64_t before_point = static_cast<std::int64_t>(whole.size()) + *exponent + scale;
  Scaled result;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (before_point > 0) {
        if (result.value >= full) return std::nullopt;
        result.value = (result.value * 10) + (digit - '0');
      } else if (digit != '0') {
        result.exact = false;
        if (before_point == 0 && digit >= '5') ++result.value;
      }
      --before_point;
    }
  }
  for (; before_point > 0 && result.value != 0; --before_point) {
    if (result.value >= full) return std::nullopt;
    result.value *= 10;
  }
  if (result.value >= powers_of_ten.back()) return std::nullopt;
  if (negative) result.value = -result.value;
  return result;
}

ValueRange value_range(const Type& type) {
  if (type.kind() == Kind::decimal) {
    const Int128 greatest = powers_of_ten[static_cast<std::size_t>(type.precision())] - 1;
    return {-greatest, greatest};
  }
  const Int128 count = Int128{1} << type.precision();
  return type.is_signed() ? ValueRange{-count / 2, (count / 2) - 1} : ValueRange{0, count - 1};
}

std::optional<Int128> parse_exact_number(std::string_view text, const Type& type) {
  const auto number = parse_scaled(text, type.scale());
  if (!number || (!number->exact && type.kind() == Kind::integer)) return std::nullopt;
  const ValueRange range = value_range(type);
  if (number->value < range.least || number->value > range.greatest) return std::nullopt;
  return number->value;
}

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (!std::isfinite(value) && (is_digit(text.back()) || text.back() == '.' || text.back() == ')')) {
    return std::nullopt;
  }
  return value;
}

bool append_parsed(Column& column, std::string_view text) {
  const Type& type = column.type;
  if (type.kind() == Kind::string) {
    column.append_text(text);
    return true;
  }
  text = trim_spaces(text);
  switch (type.kind()) {
    case Kind::boolean: return append_if_any<std::uint8_t>(column, parse_boolean(text));
    case Kind::integer: return append_if_any<std::int64_t>(column, parse_exact_number(text, type));
    case Kind::decimal: return append_if_any<Int128>(column, parse_exact_number(text, type));
    case Kind::real: return append_if_any<double>(column, parse_real(text));
    case Kind::time: return append_if_any<std::int64_t>(column, parse_time_of_day(text));
    case Kind::interval: return append_if_any<std::int64_t>(column, parse_interval(text));
    case Kind::date:
    case Kind::timestamp:
    case Kind::timestamptz: return append_if_any<std::int64_t>(column, parse_instant(text, type));
    default: return false;
  }
}

}  // namespace tenon
