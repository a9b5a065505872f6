#include "serve/answers.h"

#include <algorithm>
#include <array>

#include "data/text.h"

namespace tenon::serve {
namespace {

/// These keep an answer small enough for a page to show at once.
constexpr std::size_t most_cells = 100'000;
constexpr std::size_t cell_bytes = 1000;

const char* family_of(const Type& type) {
  if (type.is_number()) return "number";
  if (type.is_instant()) return "time";
  switch (type.kind()) {
    case Kind::boolean: return "boolean";
    case Kind::string: return "text";
    case Kind::row: return "row";
    case Kind::array: return "array";
    default: return "other";
  }
}

/// A path leads only through rows, so what lies in an array has none.
Json property_json(const Field& field, flow::Path path, const std::string& sql, bool is_event_time) {
  Json property = {{"name", field.name},
                   {"path", path},
                   {"sql", sql},
                   {"type", field.type.name()},
                   {"family", family_of(field.type)},
                   {"is_event_time", is_event_time},
                   {"children", Json::array()}};
  Type inner = field.type;
  std::string inner_sql = sql;
  for (; inner.kind() == Kind::array; inner = Type(inner.element())) {
    inner_sql += "[1]";
    path.clear();
  }
  if (inner.kind() != Kind::row) return property;
  for (const Field& child : inner.children()) {
    flow::Path longer = path;
    if (!longer.empty()) longer.push_back(child.name);
    property["children"].push_back(
        property_json(child, longer, inner_sql + "." + sql::spell_name(child.name), false));
  }
  return property;
}

Json stream_json(const std::optional<flow::Stream>& stream) {
  if (!stream) return nullptr;
  Json properties = Json::array();
  for (const Field& column : stream->columns)
    properties.push_back(property_json(column, {column.name}, stream->sql({column.name}),
                                       stream->is_event_time[properties.size()]));
  Json window;
  if (stream->window)
    window = {{"duration", span_text(stream->window->size_ns)},
              {"slide", span_text(stream->window->slide_ns)}};
  return {{"name", stream->alias},
          {"properties", properties},
          {"primary_key", stream->primary_key},
          {"window", window},
          {"is_endless", stream->is_endless}};
}

Json output_json(const flow::OutputProperty& property) {
  const auto source_json = [](const flow::Candidate& candidate) {
    constexpr std::array sides = {"left", "right", "own"};
    return Json{{"side", sides[static_cast<std::size_t>(candidate.source.side)]},
                {"path", candidate.source.path}};
  };
  const flow::Candidate& first = property.candidates.front();
  return {{"name", property.name},
          {"type", first.type.kind() == Kind::row ? "ROW" : first.type.name()},
          {"sources", list_of(property.candidates, source_json)},
          {"conflicts", property.conflicts},
          {"is_always_null", std::ranges::all_of(property.candidates, &flow::Candidate::is_always_null)},
          {"is_event_time", first.is_event_time},
          {"children", list_of(property.children, output_json)}};
}

Json node_json(const flow::NodeCheck& check) {
  const auto problem_json = [](const flow::Problem& problem) {
    return Json{{"setting", problem.setting}, {"message", problem.message}};
  };
  Json merged;
  if (check.merged)
    merged = {{"kept", list_of(check.merged->kept, output_json)},
              {"removed", list_of(check.merged->removed, output_json)}};
  const char* status = check.problems.empty() ? "ok" : "error";
  return {{"status", check.is_waiting ? "waiting" : status},
          {"problems", list_of(check.problems, problem_json)},
          {"warnings", list_of(check.warnings, problem_json)},
          {"inputs", list_of(check.inputs, stream_json)},
          {"output", stream_json(check.output)},
          {"merged", merged},
          {"sql", check.statements}};
}

}  // namespace

Json check_json(const flow::CheckedFlow& checked) {
  Json nodes = Json::object();
  for (const flow::NodeCheck& check : checked.nodes()) {
    const std::string& id = checked.flow().nodes[nodes.size()].id;
    nodes[id] = node_json(check);
  }
  const bool is_sound = std::ranges::all_of(
      checked.nodes(), [](const flow::NodeCheck& check) { return check.output.has_value(); });
  return {{"nodes", nodes}, {"sql", is_sound ? Json(checked.script()) : Json()}};
}

Json cells_json(const Batch& batch, std::size_t row, std::size_t columns) {
  Json cells = Json::array();
  for (const ColumnPtr& column : std::span(batch.columns).first(columns)) {
    const std::string text = value_text(*column, row);
    const std::string shown = text.size() > cell_bytes ? text.substr(0, cell_bytes) + "…" : text;
    cells.push_back(column->is_null(row) ? Json() : Json(shown));
  }
  return cells;
}

Json table_json(const Tap& tap) {
  const Batch batch = tap.rows();
  const std::size_t width = tap.schema().size();
  const std::size_t count = std::min(batch.rows, most_cells / std::max<std::size_t>(width, 1));
  const std::size_t first = tap.keeps_latest() ? batch.rows - count : 0;
  Json rows = Json::array();
  for (std::size_t row = first; row < first + count; ++row) rows.push_back(cells_json(batch, row, width));
  const auto column_json = [](const Field& field) {
    return Json{{"name", field.name}, {"type", field.type.name()}, {"family", family_of(field.type)}};
  };
  return {{"columns", list_of(tap.schema(), column_json)},
          {"rows", std::move(rows)},
          {"are_latest", tap.keeps_latest()}};
}

}  // namespace tenon::serve
