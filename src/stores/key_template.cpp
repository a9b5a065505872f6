#include "stores/key_template.h"

#include <fmt/core.h>

#include "base/names.h"
#include "connect/option_values.h"
#include "data/text.h"

namespace tenon::stores {
namespace {

using plan::OptionError;

Schema asked_columns(const plan::Lookup& lookup) {
  Schema columns;
  for (const plan::Lookup::Question& question : lookup.questions)
    columns.push_back(lookup.store.columns[question.column].field);
  return columns;
}

std::size_t column_named(std::string_view name, const Schema& columns, const plan::Option& option) {
  const std::optional<std::size_t> found = find_field(columns, name);
  if (found && !columns[*found].type.is_nested()) return *found;
  if (found) throw OptionError(option.name, fmt::format("the key \"{}\" can't be nested", printable(name)));
  std::vector<std::string> names;
  for (const Field& column : columns) names.push_back(column.name);
  throw OptionError(option.name, fmt::format("{} names {{{}}}, which is not a declared column.{}",
                                             option.name, printable(name), did_you_mean(name, names)));
}

}  // namespace

KeyTemplate::KeyTemplate(const plan::Option& option, const Schema& columns) {
  for (std::string_view rest = connect::only_value(option); !rest.empty();) {
    const bool is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (is_doubled || (rest[0] != '{' && rest[0] != '}')) {
      texts_.back() += rest[0];
      rest.remove_prefix(is_doubled ? 2 : 1);
      continue;
    }
    const std::size_t close = rest.find('}');
    if (close == 0 || close == std::string_view::npos) {
      throw OptionError(
          option.name,
          option.name + " has a brace with no partner. Write {column}, and {{ or }} for a brace itself");
    }
    parts_.push_back(column_named(rest.substr(1, close - 1), columns, option));
    columns_.push_back(columns[parts_.back()].name);
    texts_.emplace_back();
    rest.remove_prefix(close + 1);
  }
  if (columns_.empty()) {
    throw OptionError(option.name,
                      fmt::format("{} must say where the key goes, with a column in braces such as {{{}}}",
                                  option.name, printable(columns.front().name)));
  }
}

KeyTemplate::KeyTemplate(const plan::Option& option, const plan::Lookup& lookup)
    : KeyTemplate(option, asked_columns(lookup)) {}

std::string KeyTemplate::fill(const Batch& keys, std::size_t row,
                              std::string (*encode)(std::string_view)) const {
  std::string filled = texts_.front();
  for (std::size_t i = 0; i < parts_.size(); ++i)
    filled.append(encode(value_text(*keys.columns[parts_[i]], row))).append(texts_[i + 1]);
  return filled;
}

}  // namespace tenon::stores
