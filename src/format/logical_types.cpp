#include "format/logical_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "data/text_parse.h"
#include "data/text_print.h"

namespace tenon::format {
namespace {

using Of = Meaning::Of;

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::size_t most_decimal_bytes = 512;

constexpr auto meanings = std::to_array<std::pair<std::string_view, Meaning>>({
    {"date", {Of::date, ns_per_day}},
    {"time-millis", {Of::time, ns_per_ms}},
    {"time-micros", {Of::time, ns_per_us}},
    {"timestamp-millis", {Of::instant, ns_per_ms}},
    {"timestamp-micros", {Of::instant, ns_per_us}},
    {"timestamp-nanos", {Of::instant, 1}},
    {"local-timestamp-millis", {Of::local_instant, ns_per_ms}},
    {"local-timestamp-micros", {Of::local_instant, ns_per_us}},
    {"local-timestamp-nanos", {Of::local_instant, 1}},
    {"decimal", {Of::decimal}},
    {"uuid", {Of::uuid}},
    {"duration", {Of::duration}},
    {"org.apache.kafka.connect.data.Date", {Of::date, ns_per_day}},
    {"org.apache.kafka.connect.data.Time", {Of::time, ns_per_ms}},
    {"org.apache.kafka.connect.data.Timestamp", {Of::instant, ns_per_ms}},
    {"org.apache.kafka.connect.data.Decimal", {Of::decimal}},
    {"io.debezium.time.Date", {Of::date, ns_per_day}},
    {"io.debezium.time.Time", {Of::time, ns_per_ms}},
    {"io.debezium.time.MicroTime", {Of::time, ns_per_us}},
    {"io.debezium.time.NanoTime", {Of::time, 1}},
    {"io.debezium.time.Timestamp", {Of::local_instant, ns_per_ms}},
    {"io.debezium.time.MicroTimestamp", {Of::local_instant, ns_per_us}},
    {"io.debezium.time.NanoTimestamp", {Of::local_instant, 1}},
    {"io.debezium.time.ZonedTimestamp", {Of::instant_text}},
    {"io.debezium.data.VariableScaleDecimal", {Of::scaled_decimal}},
});

/// For a value past 128 bits or with an odd scale: every digit, and an exponent.
[[gnu::cold]] void append_long_decimal(std::string_view bytes, std::int32_t scale, Buffer<char>& out) {
  const bool is_negative = static_cast<unsigned char>(bytes[0]) >= 0x80;
  // The lowest first. A negative number's size is its complement, plus one.
  std::vector<unsigned> digits;
  const auto multiply_and_add = [&](unsigned factor, unsigned carry) {
    for (unsigned& digit : digits) {
      carry += digit * factor;
      digit = carry % 10;
      carry /= 10;
    }
    for (; carry > 0; carry /= 10) digits.push_back(carry % 10);
  };
  for (const char byte : bytes) multiply_and_add(256, static_cast<unsigned char>(is_negative ? ~byte : byte));
  if (is_negative) multiply_and_add(1, 1);
  if (is_negative) out.push_back('-');
  if (digits.empty()) digits.push_back(0);
  std::for_each(digits.rbegin(), digits.rend(),
                [&](unsigned digit) { out.push_back(static_cast<char>('0' + digit)); });
  if (scale != 0) append_text(fmt::format("e{}", -std::int64_t{scale}), out);
}

}  // namespace

Meaning meaning_of(std::string_view name) {
  const auto* found = std::ranges::find(meanings, name, [](const auto& entry) { return entry.first; });
  return found == meanings.end() ? Meaning{} : found->second;
}

Type type_of_count(Meaning meaning) {
  if (meaning.of == Of::date) return Type::date();
  if (meaning.of == Of::time) return Type::time();
  const int precision = meaning.unit_ns == ns_per_ms ? 3 : meaning.unit_ns == ns_per_us ? 6 : 9;
  return meaning.of == Of::instant ? Type::timestamptz(precision) : Type::timestamp(precision);
}

void append_count(std::int64_t count, Meaning meaning, Buffer<char>& out) {
  const std::int64_t per_day = ns_per_day / meaning.unit_ns;
  const std::int64_t day = floor_div(count, per_day);
  const bool is_in_range = meaning.of == Of::time
                               ? day == 0
                               : timestamp_ticks(Int128{day} * ns_per_day, Type::timestamp()).has_value();
  if (!is_in_range) return append_text(fmt::format("\"out of range ({})\"", count), out);
  char* at = out.room(2 * scalar_text_bytes);
  *at++ = '"';
  if (meaning.of != Of::time) at = print_date(at, day);
  if (meaning.of == Of::instant || meaning.of == Of::local_instant) *at++ = 'T';
  if (meaning.of != Of::date) {
    const auto ticks = static_cast<std::int64_t>(count - (Int128{day} * per_day));
    at = print_time(at, static_cast<std::uint64_t>(ticks * meaning.unit_ns));
  }
  if (meaning.of == Of::instant) *at++ = 'Z';
  *at++ = '"';
  out.set_end(at);
}

void append_decimal(std::string_view bytes, std::int32_t scale, Buffer<char>& out) {
  if (bytes.empty() || bytes.size() > most_decimal_bytes)
    throw BadMessage(fmt::format("a decimal has {} bytes", bytes.size()));
  if (bytes.size() > sizeof(Int128) || scale < 0 || scale > Type::max_decimal_digits)
    return append_long_decimal(bytes, scale, out);
  UInt128 bits = static_cast<unsigned char>(bytes[0]) >= 0x80 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = (bits << 8) | static_cast<unsigned char>(byte);
  out.set_end(print_decimal(out.room(2 * scalar_text_bytes), static_cast<Int128>(bits), scale));
}

void append_base64(std::string_view bytes, Buffer<char>& out) {
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = (bits << 8) | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i)
      out.push_back(i <= group.size() ? base64_digits[(bits >> (18 - (6 * i))) & 63] : '=');
  }
}

bool read_base64(std::string_view text, std::string& bytes) {
  bytes.clear();
  if (text.size() % 4 != 0) return false;
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::uint32_t bits = 0;
  unsigned count = 0;
  for (const char c : text) {
    const std::size_t digit = base64_digits.find(c);
    if (digit == std::string_view::npos) return false;
    bits = (bits << 6) | static_cast<std::uint32_t>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes.push_back(static_cast<char>(bits >> count));
  }
  return true;
}

}  // namespace tenon::format
