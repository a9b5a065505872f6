#include "kafka/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "plan/options.h"

namespace tenon::kafka {
namespace {

using plan::OptionError;

std::vector<std::size_t> find_key_fields(const MessageLayout& layout, const Schema& columns,
                                         std::span<const std::size_t> stored) {
  Schema fields;
  std::vector<std::string> names;
  for (const std::size_t column : stored) names.push_back(fields.emplace_back(columns[column]).name);
  std::vector<std::size_t> key;
  for (const std::string& name : layout.key_fields) {
    const std::optional<std::size_t> found = find_field(fields, name);
    if (!found) {
      throw OptionError("key_fields", fmt::format("the key field \"{}\" is no column.{}", printable(name),
                                                  did_you_mean(name, names)));
    }
    key.push_back(stored[*found]);
  }
  return key;
}

void check_fit(const std::string& option, Format format, const Schema& fields) {
  if (!has_one_column(format)) return;
  if (fields.size() != 1) {
    throw OptionError(option, fmt::format("{} = '{}' holds one column, and here there are {}", option,
                                          format == Format::raw ? "raw" : "text", fields.size()));
  }
  const Type& type = fields[0].type;
  if (format == Format::raw && type.kind() != Kind::string && raw_bytes(type) == 0) {
    throw OptionError(option,
                      fmt::format("'raw' holds a STRING, an integer, a DOUBLE or a BOOLEAN, and \"{}\" is "
                                  "{}. Set {} = 'text'",
                                  printable(fields[0].name), printable(type.name()), option));
  }
}

}  // namespace

std::size_t raw_bytes(const Type& type) {
  if (type.kind() == Kind::integer) return static_cast<std::size_t>(type.precision()) / 8;
  if (type.kind() == Kind::real) return sizeof(double);
  return type.kind() == Kind::boolean ? 1 : 0;
}

Placement place_columns(const MessageLayout& layout, const Schema& columns,
                        std::span<const std::size_t> stored, std::span<const std::size_t> primary_key) {
  Placement placement{.key = find_key_fields(layout, columns, stored)};
  const auto is_stored = [&](std::size_t column) {
    return std::ranges::find(stored, column) != stored.end();
  };
  if (layout.key_fields.empty())
    std::ranges::copy_if(primary_key, std::back_inserter(placement.key), is_stored);
  placement.value.assign(stored.begin(), stored.end());
  if (!layout.value_has_key_fields || (has_one_column(layout.value_format) && stored.size() > 1)) {
    for (const std::size_t column : placement.key) std::erase(placement.value, column);
  }
  for (const std::size_t column : placement.value) placement.value_fields.push_back(columns[column]);
  for (const std::size_t column : placement.key) {
    std::string& name = placement.key_fields.emplace_back(columns[column]).name;
    if (same_name(name.substr(0, layout.key_prefix.size()), layout.key_prefix))
      name.erase(0, layout.key_prefix.size());
  }
  if (placement.value.empty()) throw OptionError("format", "no column is left for a message's value");
  check_fit("format", layout.value_format, placement.value_fields);
  if (layout.key_format && !placement.key.empty())
    check_fit("key_format", *layout.key_format, placement.key_fields);
  return placement;
}

}  // namespace tenon::kafka
