#include "format/read_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/error.h"
#include "base/names.h"
#include "data/text_parse.h"

namespace tenon::format {
namespace {

/// An option as it was written.
struct Given {
  std::string_view name;
  std::span<const std::string> values;

  const std::string& value() const {
    if (values.size() != 1) throw UsageError(fmt::format("{} takes one value, not a list", name));
    return values[0];
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw UsageError(fmt::format("{} must be {}, not '{}'", name, expected, printable(value())));
  }

  template <class T>
  T one_of(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::string expected;
    for (const auto& choice : choices) {
      if (same_name(choice.first, value())) return choice.second;
      const std::string_view joint = &choice == choices.end() - 1 ? " or " : ", ";
      expected += fmt::format("{}'{}'", expected.empty() ? "" : joint, choice.first);
    }
    refuse(expected);
  }

  bool truth() const {
    const auto parsed = parse_boolean(value());
    if (!parsed) refuse("true or false");
    return *parsed;
  }
};

void set_separator(ReadOptions& options, const Given& given) {
  const std::string& value = given.value();
  const char separator = value == "\\t" || same_name(value, "tab") ? '\t'
                         : value.size() == 1                       ? value[0]
                                                                   : '\0';
  if (separator == '\0' || separator == '"' || separator == '\n' || separator == '\r' ||
      static_cast<unsigned char>(separator) >= 0x80) {
    given.refuse("one ASCII character such as ';', or '\\t'");
  }
  options.separator = separator;
}

void set_skip_lines(ReadOptions& options, const Given& given) {
  const auto count = parse_exact_number(given.value(), Type::integer(32, false));
  if (!count) given.refuse("a count of lines");
  options.skip_lines = static_cast<std::uint64_t>(*count);
}

void set_time_zone(ReadOptions& options, const Given& given) {
  const auto zone = TimeZone::find(given.value());
  if (!zone) given.refuse("a zone such as 'Europe/Berlin', or an offset such as '+02:00'");
  options.time_zone = *zone;
}

void set_time_unit(ReadOptions& options, const Given& given) {
  options.time_unit = given.one_of<TimeUnit>({{"s", TimeUnit::seconds},
                                              {"ms", TimeUnit::milliseconds},
                                              {"us", TimeUnit::microseconds},
                                              {"ns", TimeUnit::nanoseconds},
                                              {"excel", TimeUnit::excel_days}});
}

void set_encoding(ReadOptions& options, const Given& given) {
  options.encoding = given.one_of<Encoding>({{"utf-8", Encoding::utf8},
                                             {"utf-16", Encoding::utf16_little},
                                             {"utf-16le", Encoding::utf16_little},
                                             {"utf-16be", Encoding::utf16_big},
                                             {"windows-1252", Encoding::windows1252},
                                             {"latin-1", Encoding::windows1252}});
}

void set_date_order(ReadOptions& options, const Given& given) {
  options.date_order =
      given.one_of<DateOrder>({{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}});
}

void set_line_ends(ReadOptions& options, const Given& given) {
  options.lone_cr = given.one_of<bool>({{"any", true}, {"lf", false}});
}

void set_nulls(ReadOptions& options, const Given& given) {
  options.nulls.assign(given.values.begin(), given.values.end());
}

void set_decimal_separator(ReadOptions& options, const Given& given) {
  options.decimal_mark = given.one_of<char>({{".", '.'}, {",", ','}});
}

void set_quote(ReadOptions& options, const Given& given) {
  options.quoting = given.one_of<bool>({{"\"", true}, {"", false}});
}

void set_header(ReadOptions& options, const Given& given) { options.header = given.truth(); }

void set_skip_blank_rows(ReadOptions& options, const Given& given) {
  options.skip_blank_rows = given.truth();
}

struct Definition {
  std::string_view name;
  void (*set)(ReadOptions& options, const Given& given);
  bool only_for_csv = false;
};

constexpr std::array<Definition, 12> definitions = {{
    {"encoding", set_encoding},
    {"line_ends", set_line_ends},
    {"nulls", set_nulls},
    {"date_order", set_date_order},
    {"time_unit", set_time_unit},
    {"time_zone", set_time_zone},
    {"separator", set_separator, true},
    {"quote", set_quote, true},
    {"decimal_separator", set_decimal_separator, true},
    {"header", set_header, true},
    {"skip_lines", set_skip_lines, true},
    {"skip_blank_rows", set_skip_blank_rows, true},
}};

}  // namespace

bool set_read_option(ReadOptions& options, std::string_view name, std::span<const std::string> values) {
  const auto* definition = std::ranges::find(definitions, name, &Definition::name);
  if (definition == definitions.end()) return false;
  if (definition->only_for_csv && options.format != InputFormat::csv) {
    throw UsageError(fmt::format("{} is an option of CSV files, and this input is JSON Lines", name));
  }
  definition->set(options, {name, values});
  return true;
}

std::vector<std::string> read_option_names() {
  std::vector<std::string> names;
  for (const Definition& definition : definitions) names.emplace_back(definition.name);
  return names;
}

}  // namespace tenon::format
