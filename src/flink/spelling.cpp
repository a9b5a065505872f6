#include "flink/spelling.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/names.h"
#include "base/time.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

std::string integer_type_sql(const Type& type) {
  if (type.is_uint64()) refuse("The type UBIGINT", "Flink has no such integer. Use DECIMAL(20, 0).");
  const int bits = type.precision() * (type.is_signed() ? 1 : 2);
  if (bits <= 16) return bits == 8 ? "TINYINT" : "SMALLINT";
  return bits == 32 ? "INT" : "BIGINT";
}

std::string spell_type(const Type& type, bool is_stored) {
  const auto child = [&](const Field& field) { return spell_type(field.type, is_stored); };
  switch (type.kind()) {
    case Kind::null:
    case Kind::string: return "STRING";
    case Kind::boolean: return "BOOLEAN";
    case Kind::integer: return integer_type_sql(type);
    case Kind::real: return "DOUBLE";
    case Kind::decimal: return fmt::format("DECIMAL({}, {})", type.precision(), type.scale());
    case Kind::date: return "DATE";
    case Kind::time: return "TIME(3)";
    case Kind::timestamp: return fmt::format("TIMESTAMP({})", type.precision());
    case Kind::timestamptz: return fmt::format("TIMESTAMP{}({})", is_stored ? "_LTZ" : "", type.precision());
    case Kind::interval:
      if (!is_stored) return "BIGINT";
      refuse("A column of the type INTERVAL",
             "Flink reads and writes none. Use a number, as epoch_ms gives.");
    case Kind::array: return fmt::format("ARRAY<{}>", child(type.children()[0]));
    case Kind::map:
      return fmt::format("MAP<{}, {}>", child(type.element().children()[0]),
                         child(type.element().children()[1]));
    case Kind::row: break;
  }
  std::vector<std::string> fields;
  for (const Field& field : type.children()) fields.push_back(name_sql(field.name) + " " + child(field));
  return fmt::format("ROW<{}>", joined(fields));
}

}  // namespace

std::string name_sql(std::string_view name) {
  if (name.empty() || std::ranges::any_of(name, is_control))
    refuse("The name " + shown(name), "A name there can't be empty or hold a control character.");
  return between_quotes(name, '`');
}

std::string text_sql(std::string_view text) {
  if (std::ranges::none_of(text, is_control)) return between_quotes(text, '\'');
  std::string escaped;
  for (const char c : text)
    escaped += is_control(c) || c == '\\' ? fmt::format("\\{:04X}", static_cast<int>(c)) : std::string(1, c);
  return "U&" + between_quotes(escaped, '\'');
}

std::string shown(std::string_view name) { return "\"" + printable(name) + "\""; }

std::string comment_sql(std::string_view text) {
  constexpr std::size_t width = 104;
  const std::string safe = std::ranges::any_of(text, is_control) ? printable(text, 4096) : std::string(text);
  std::string lines;
  for (std::string_view rest = safe; !rest.empty();) {
    const std::size_t end =
        rest.size() <= width ? rest.size() : std::min(rest.rfind(' ', width), rest.size());
    lines +=
        fmt::format("-- {}{}\n", !lines.empty() && text.starts_with("- ") ? "  " : "", rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return lines;
}

std::string type_sql(const Type& type) { return spell_type(type, /*is_stored=*/false); }
std::string stored_type_sql(const Type& type) { return spell_type(type, /*is_stored=*/true); }

std::string interval_sql(std::int64_t span_ns) {
  if (span_ns % ns_per_ms != 0)
    refuse("The interval " + span_text(span_ns), "Flink counts intervals in milliseconds.");
  const std::string_view sign = span_ns < 0 ? "-" : "";
  const std::int64_t length_ns = std::abs(span_ns);
  // Only days may have more than two digits.
  constexpr std::int64_t too_many = 100;
  constexpr auto units = std::to_array<std::pair<std::int64_t, std::string_view>>(
      {{ns_per_day, "DAY"}, {ns_per_hour, "HOUR"}, {ns_per_minute, "MINUTE"}, {ns_per_second, "SECOND"}});
  for (const auto& [unit_ns, unit] : units) {
    if (length_ns % unit_ns == 0 && length_ns / unit_ns < too_many)
      return fmt::format("INTERVAL '{}{}' {}", sign, length_ns / unit_ns, unit);
  }
  const std::int64_t ms = length_ns % ns_per_second / ns_per_ms;
  if (length_ns / ns_per_second < too_many)
    return fmt::format("INTERVAL '{}{}.{:03}' SECOND", sign, length_ns / ns_per_second, ms);
  const std::int64_t days = length_ns / ns_per_day;
  return fmt::format("INTERVAL '{}{} {:02}:{:02}:{:02}.{:03}' DAY{} TO SECOND", sign, days,
                     length_ns % ns_per_day / ns_per_hour, length_ns % ns_per_hour / ns_per_minute,
                     length_ns % ns_per_minute / ns_per_second, ms,
                     days < too_many ? "" : fmt::format("({})", std::to_string(days).size()));
}

std::string shifted_sql(const std::string& time, std::int64_t span_ns) {
  if (span_ns == 0) return time;
  return fmt::format("{} {} {}", time, span_ns < 0 ? '-' : '+', interval_sql(std::abs(span_ns)));
}

std::string joined(std::span<const std::string> parts, std::string_view between) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : between).append(parts[i]);
  return text;
}

std::string Names::take(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !taken_.insert(lower_case(name)).second; ++number)
    name = fmt::format("{}_{}", wanted, number);
  return name;
}

}  // namespace tenon::flink
