#include "sql/outline.h"

#include <set>

namespace tenon::sql {
namespace {

void add_sources(const Graph& graph, NodeId id, std::set<NodeId>& seen, Outline& outline) {
  if (!seen.insert(id).second) return;
  const plan::Node& node = graph.node(id);
  if (const auto* scan = std::get_if<plan::Scan>(&node.step)) {
    outline.is_endless |= graph.sources()[scan->source].endless;
    outline.is_store &= graph.sources()[scan->source].store.has_value();
  } else {
    outline.is_store &=
        std::holds_alternative<plan::Filter>(node.step) || std::holds_alternative<plan::Project>(node.step);
  }
  for (const NodeId input : node.inputs) add_sources(graph, input, seen, outline);
}

}  // namespace

Outline outline_of(const Graph& graph, NodeId id) {
  const Facts& facts = graph.facts(id);
  const Schema& schema = graph.node(id).schema;
  Outline outline{.is_store = true};
  for (std::size_t i = 0; i < schema.size(); ++i) {
    Outline::Column& column = outline.columns.emplace_back(Outline::Column{schema[i]});
    for (const Origin& origin : facts.origins[i]) {
      const plan::Source& source = graph.sources()[origin.source];
      column.origins.push_back({source.name, source.columns[origin.column].field.name});
    }
  }
  for (const std::size_t column : facts.primary_key) outline.primary_key.push_back(schema[column].name);
  if (facts.window) outline.window = facts.window->spans;
  std::set<NodeId> seen;
  add_sources(graph, id, seen, outline);
  return outline;
}

}  // namespace tenon::sql
