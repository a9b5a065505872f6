#include "data/text_print.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <utility>

#include "data/calendar.h"
#include "data/text.h"

namespace tenon {
namespace {

constexpr std::array<std::uint32_t, 10'000> make_digit_table() {
  std::array<std::uint32_t, 10'000> table{};
  for (std::uint32_t i = 0; i < table.size(); ++i) {
    table[i] = (i / 1000) | ((i / 100 % 10) << 8) | ((i / 10 % 10) << 16) | ((i % 10) << 24);
  }
  return table;
}

char* print_wide(char* out, UInt128 value) {
  if (value <= std::numeric_limits<std::uint64_t>::max()) {
    return print_unsigned(out, static_cast<std::uint64_t>(value));
  }
  out = print_wide(out, value / digits::ten_to_8);
  return digits::print_eight(out, static_cast<std::uint32_t>(value % digits::ten_to_8));
}

UInt128 magnitude(Int128 value) {
  return value < 0 ? 0 - static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

// `1.5e-07` becomes `1.5e-7`, and `1e+300` becomes `1e300`.
char* print_scientific(char* out, double value) {
  char* const end = std::to_chars(out, out + scalar_text_bytes, value, std::chars_format::scientific).ptr;
  char* kept = std::find(out, end, 'e') + 1;
  const char* exponent = kept + 1;
  if (*kept == '-') ++kept;
  if (*exponent == '0') ++exponent;
  while (exponent != end) *kept++ = *exponent++;
  return kept;
}

// `09:30:`
char* print_minute(char* out, std::uint64_t minute_of_day) {
  constexpr std::uint64_t pattern = 0x3A30'303A'3030;  // 00:00:
  const std::uint64_t hour = digits::of_four[minute_of_day / 60] >> 16;
  const std::uint64_t minute = digits::of_four[minute_of_day % 60] >> 16;
  digits::store(out, pattern | hour | (minute << 24));
  return out + 6;
}

void append_json_key(const Column& keys, std::size_t row, Buffer<char>& out) {
  if (is_json_string(keys.type) && !keys.is_null(row)) {
    append_json(keys, row, out);
  } else {
    append_json_string(value_text(keys, row), out);
  }
}

void append_json_list(const Column& column, std::size_t row, Buffer<char>& out) {
  const bool is_map = column.type.kind() == Kind::map;
  const Column& elements = *column.children.front();
  out.push_back(is_map ? '{' : '[');
  for (std::size_t i = column.offsets[row]; i < column.offsets[row + 1]; ++i) {
    if (i != column.offsets[row]) out.push_back(',');
    if (is_map) {
      append_json_key(*elements.children[0], i, out);
      out.push_back(':');
    }
    append_json(is_map ? *elements.children[1] : elements, i, out);
  }
  out.push_back(is_map ? '}' : ']');
}

void append_json_fields(const Column& column, std::size_t row, Buffer<char>& out) {
  const std::span<const Field> fields = column.type.children();
  out.push_back('{');
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i != 0) out.push_back(',');
    append_json_string(fields[i].name, out);
    out.push_back(':');
    append_json(*column.children[i], row, out);
  }
  out.push_back('}');
}

}  // namespace

constexpr std::array<std::uint32_t, 10'000> digits::of_four = make_digit_table();

char* digits::print_any_real(char* out, double value) {
  if (value == 0) return print_text(out, std::signbit(value) ? "-0.0" : "0.0");
  if (std::isnan(value)) return print_text(out, "NaN");
  if (std::isinf(value)) return print_text(out, value < 0 ? "-Infinity" : "Infinity");
  const double size = std::fabs(value);
  if (size < 1e-4 || size >= 1e16) return print_scientific(out, value);
  if (const auto whole = static_cast<std::int64_t>(value); static_cast<double>(whole) == value) {
    return print_text(print_integer(out, whole), ".0");
  }
  if (size < 1e7 && has_places(size, 1e8)) {
    out = print_decimal(out, static_cast<Int128>(scaled(size, 1e8)) * (value < 0 ? -1 : 1), 8);
    while (out[-1] == '0') --out;
    return out;
  }
  return std::to_chars(out, out + scalar_text_bytes, value, std::chars_format::fixed).ptr;
}

char* print_decimal(char* out, Int128 unscaled, int scale) {
  *out = '-';
  out += unscaled < 0 ? 1 : 0;
  const UInt128 size = magnitude(unscaled);
  if (scale == 0) return print_wide(out, size);
  if (scale <= 8 && size <= std::numeric_limits<std::uint64_t>::max()) {
    static constexpr std::array<std::uint32_t, 9> units = {1,       10,        100,        1000,       10'000,
                                                           100'000, 1'000'000, 10'000'000, 100'000'000};
    const auto narrow = static_cast<std::uint64_t>(size);
    const std::uint32_t unit = units[static_cast<std::size_t>(scale)];
    out = print_unsigned(out, narrow / unit);
    *out = '.';
    const std::uint64_t fraction = digits::of_eight(static_cast<std::uint32_t>(narrow % unit));
    digits::store(out + 1, (fraction | digits::zeros) >> (8 * (8 - scale)));
    return out + 1 + scale;
  }
  // Zeros stand before the digits, for a value below 1.
  std::array<char, 2 * scalar_text_bytes> text{};
  text.fill('0');
  char* const first = text.data() + scalar_text_bytes;
  char* const end = print_wide(first, size);
  char* const point = end - scale;
  out = std::copy(std::min(first, point - 1), point, out);
  *out = '.';
  return std::copy(point, end, out + 1);
}

char* print_date(char* out, std::int64_t days) {
  const CivilDate date = civil_from_days(days);
  if (date.year < 0) *out++ = '-';
  const auto year = static_cast<std::uint64_t>(std::abs(date.year));
  if (year < 10'000) {
    digits::store(out, digits::of_four[year] | digits::zeros);
    out += 4;
  } else {
    out = print_unsigned(out, year);
  }
  const std::uint64_t month = digits::of_four[static_cast<std::size_t>(date.month)] >> 16;
  const std::uint64_t day = digits::of_four[static_cast<std::size_t>(date.day)] >> 16;
  constexpr std::uint64_t pattern = 0x3030'2D30'302D;  // -00-00
  digits::store(out, pattern | (month << 8) | (day << 32));
  return out + 6;
}

char* print_time(char* out, std::uint64_t ns_of_day) {
  return digits::print_seconds(print_minute(out, ns_of_day / ns_per_minute), ns_of_day % ns_per_minute);
}

TimestampPrinter::TimestampPrinter(const Type& type)
    : tick_ns_(static_cast<std::uint64_t>(type.tick_ns())),
      zone_bytes_(type.kind() == Kind::timestamptz ? 1 : 0) {}

std::uint64_t TimestampPrinter::move_to(Time time) {
  constexpr std::int64_t minutes_per_day = ns_per_day / ns_per_minute;
  constexpr std::int64_t us_per_minute = ns_per_minute / ns_per_us;
  // Dividing by a constant is much the faster.
  const std::int64_t minutes =
      tick_ns_ == 1 ? floor_div(time, ns_per_minute) : floor_div(time, us_per_minute);
  const std::int64_t minute_ticks = tick_ns_ == 1 ? ns_per_minute : us_per_minute;
  const std::int64_t days = floor_div(minutes, minutes_per_day);
  char* end = print_date(start_.data(), days);
  *end = zone_bytes_ == 0 ? ' ' : 'T';
  end = print_minute(end + 1, static_cast<std::uint64_t>(minutes - (days * minutes_per_day)));
  start_bytes_ = static_cast<std::size_t>(end - start_.data());
  minute_ = static_cast<std::uint64_t>(minutes) * static_cast<std::uint64_t>(minute_ticks);
  // The first and the last minute of the range wrap around into each other, so they are not kept.
  const bool wraps = time < start_of_time + minute_ticks || time > end_of_time - minute_ticks;
  known_ticks_ = wraps ? 0 : static_cast<std::uint64_t>(minute_ticks);
  return static_cast<std::uint64_t>(time) - minute_;
}

char* print_scalar(char* out, const Column& column, std::size_t row) {
  const Type& type = column.type;
  switch (type.kind()) {
    case Kind::boolean: return print_boolean(out, column.values<std::uint8_t>()[row] != 0);
    case Kind::integer:
      return type.is_uint64() ? print_unsigned(out, column.values<std::uint64_t>()[row])
                              : print_integer(out, column.values<std::int64_t>()[row]);
    case Kind::real: return print_real(out, column.values<double>()[row]);
    case Kind::decimal: return print_decimal(out, column.values<Int128>()[row], type.scale());
    case Kind::date: return print_date(out, column.values<std::int64_t>()[row]);
    case Kind::time: return print_time(out, column.values<std::uint64_t>()[row]);
    case Kind::timestamp:
    case Kind::timestamptz: return TimestampPrinter(type)(out, column.values<Time>()[row]);
    case Kind::interval: return print_text(out, span_text(column.values<std::int64_t>()[row]));
    default: return out;
  }
}

bool is_json_string(const Type& type) {
  const Kind kind = type.kind();
  return kind == Kind::string || kind == Kind::time || kind == Kind::interval || type.is_instant();
}

char* print_json_escaped(char* out, std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x20 && c != '"' && c != '\\') [[likely]] {
      *out++ = c;
      continue;
    }
    *out++ = '\\';
    switch (c) {
      case '"':
      case '\\': *out++ = c; break;
      case '\n': *out++ = 'n'; break;
      case '\r': *out++ = 'r'; break;
      case '\t': *out++ = 't'; break;
      default:
        out = print_text(out, "u00");
        *out++ = hex[byte >> 4];
        *out++ = hex[byte & 15];
    }
  }
  return out;
}

void append_json_string(std::string_view text, Buffer<char>& out) {
  char* at = out.room((json_escape_bytes * text.size()) + 2);
  *at = '"';
  at = print_json_escaped(at + 1, text);
  *at = '"';
  out.set_end(at + 1);
}

void append_json(const Column& column, std::size_t row, Buffer<char>& out) {
  const Kind kind = column.type.kind();
  if (kind == Kind::null || column.is_null(row)) {
    out.append(std::string_view("null"));
  } else if (kind == Kind::string) {
    append_json_string(column.text(row), out);
  } else if (kind == Kind::row) {
    append_json_fields(column, row, out);
  } else if (column.type.is_nested()) {
    append_json_list(column, row, out);
  } else {
    // JSON has no number for NaN or an infinity.
    const bool quoted =
        is_json_string(column.type) || (kind == Kind::real && !std::isfinite(column.values<double>()[row]));
    char* at = out.room(scalar_text_bytes + 2);
    if (quoted) *at++ = '"';
    at = print_scalar(at, column, row);
    if (quoted) *at++ = '"';
    out.set_end(at);
  }
}

std::string value_text(const Column& column, std::size_t row) {
  if (column.type.kind() == Kind::null || column.is_null(row)) return "NULL";
  if (column.type.kind() == Kind::string) return std::string(column.text(row));
  if (column.type.is_nested()) {
    Buffer<char> json;
    append_json(column, row, json);
    return {json.begin(), json.end()};
  }
  std::array<char, scalar_text_bytes> text{};
  return {text.data(), print_scalar(text.data(), column, row)};
}

}  // namespace tenon
