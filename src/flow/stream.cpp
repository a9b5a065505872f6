#include "flow/stream.h"

#include <algorithm>

#include "base/names.h"
#include "sql/spelling.h"

namespace tenon::flow {

const Type* Stream::type_at(const Path& path) const {
  std::span<const Field> fields = columns;
  const Type* type = nullptr;
  for (const std::string& part : path) {
    const std::optional<std::size_t> found = find_field(fields, part);
    if (!found) return nullptr;
    type = &fields[*found].type;
    fields = type->kind() == Kind::row ? type->children() : std::span<const Field>();
  }
  return type;
}

Path Stream::default_time() const {
  Path instants;
  Path bounds;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (is_event_time[i] && !is_window_bound(columns[i].name)) return {columns[i].name};
    if (is_event_time[i]) bounds.push_back(columns[i].name);
    if (columns[i].type.is_instant()) instants.push_back(columns[i].name);
  }
  // A window's end lies outside it.
  if (!bounds.empty()) return {std::ranges::count(bounds, window_start) > 0 ? window_start : bounds.front()};
  return instants.size() == 1 ? instants : Path();
}

std::string Stream::table() const {
  return sql::spell_name(name) + (alias == name ? "" : " AS " + sql::spell_name(alias));
}

std::string Stream::sql(const Path& path) const {
  std::string text = sql::spell_name(alias);
  for (const std::string& part : path) text += "." + sql::spell_name(part);
  return text;
}

bool is_window_bound(std::string_view name) {
  return same_name(name, window_start) || same_name(name, window_end);
}

}  // namespace tenon::flow
