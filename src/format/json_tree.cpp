#include "format/json_tree.h"

#include <algorithm>
#include <charconv>

#include "format/json_scan.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

JsonTree tree_of(Cell key, Cell value) {
  JsonTree tree{.form = value.form, .key = std::string(key.text())};
  if (value.form != Form::nested) {
    tree.text = value.text();
    return tree;
  }
  tree.text = *value.start;
  Scratch scratch;
  scratch.reset(value.size);
  json::for_each_item(value, scratch,
                      [&](Cell name, Cell item) { tree.items.push_back(tree_of(name, item)); });
  return tree;
}

}  // namespace

std::optional<JsonTree> JsonTree::parse(std::string_view text) {
  Scratch scratch;
  scratch.reset((2 * text.size()) + 1);
  Cell value;
  if (!is_utf8(text) || !json::scan_embedded(text, scratch, value)) return std::nullopt;
  return tree_of({}, json::unescaped(value, scratch));
}

const JsonTree& JsonTree::operator[](std::string_view name) const {
  static const JsonTree none;
  const auto found = std::ranges::find(items, name, &JsonTree::key);
  return found == items.end() ? none : *found;
}

std::optional<std::int32_t> JsonTree::integer() const {
  std::int32_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace tenon::format
