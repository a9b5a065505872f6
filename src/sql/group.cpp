#include "sql/group.h"

#include <algorithm>

#include "base/limits.h"
#include "sql/fault.h"
#include "sql/windows.h"

namespace tenon::sql {
namespace {

expr::Aggregate plain_aggregate(const AggregateCall& bound) {
  const ast::Expression& call = *bound.call;
  if (call.within) fail(call.within->span, "An aggregate takes WITHIN only in an AGGREGATE JOIN.");
  if (!call.arguments.empty() && call.arguments.front()->form == ast::Expression::Form::star &&
      !call.arguments.front()->path.empty()) {
    fail(call.span,
         "count(input.*) counts a branch of an AGGREGATE JOIN. Here, write count(*) or count a column.");
  }
  return bound.aggregate;
}

/// Makes the group give the window's start and end before its keys, and gives the input that it then has.
NodeId group_in_windows(Graph& graph, NodeId input, const CarriedWindow& window, plan::Group& group) {
  const std::optional<Unwindowed> plain = without_windows(graph, input);
  const bool can_assign =
      plain &&
      std::ranges::none_of(group.keys, [&](const ExprPtr& key) { return plain->reads_window(key); }) &&
      std::ranges::none_of(group.aggregates, [&](const expr::Aggregate& aggregate) {
        return plain->reads_window(aggregate.argument);
      });
  if (!can_assign) {
    group.inherits_windows = true;
    group.time = window.start();
    group.keys.insert(group.keys.begin(), {group.time, window.end()});
    return input;
  }
  for (ExprPtr& key : group.keys) key = plain->moved(key);
  for (expr::Aggregate& aggregate : group.aggregates) aggregate.argument = plain->moved(aggregate.argument);
  group.time = plain->time;
  group.windows = windows_in_ticks(window.spans, {&group.time, 1});
  return plain->node;
}

}  // namespace

Aggregated add_group(Context& context, Scope scope, NodeId input, std::vector<ExprPtr> keys,
                     const Aggregates& aggregates, Span span) {
  if (keys.size() > limits::columns) fail_past_limit(span, limits::columns, "keys to group by");
  Graph& graph = context.graph;
  const std::optional<CarriedWindow>& window = graph.facts(input).window;
  const bool is_windowed =
      window && std::erase_if(keys, [&](const ExprPtr& key) { return window->has_bound(*key); }) > 0;

  std::vector<ExprPtr> distinct_keys;
  for (const ExprPtr& key : keys) {
    if (!is_among(*key, distinct_keys)) distinct_keys.push_back(key);
  }
  plan::Group group = {.keys = distinct_keys};
  for (const AggregateCall& call : aggregates.calls) group.aggregates.push_back(plain_aggregate(call));
  if (is_windowed) {
    input = group_in_windows(graph, input, *window, group);
    const ast::Options none;
    group.on_late = StepOptions(none, scope.settings, context.environment).take_on_late(false);
  }

  Schema schema;
  Substitution results("must be in GROUP BY, or inside an aggregate such as first(...).");
  const auto add_column = [&](const std::string& name, const Type& type, const std::string& table = {}) {
    schema.push_back({full_name(table, name), type});
    return expr::column(schema.size() - 1, type, name, table);
  };
  if (is_windowed) {
    const ExprPtr start = add_column("window_start", group.time->type);
    const ExprPtr end = add_column("window_end", (group.inherits_windows ? group.keys[1] : group.time)->type);
    for (const ExprPtr& way : window->starts) results.add(way, expr::cast(start, way->type));
    for (const ExprPtr& way : window->ends) results.add(way, expr::cast(end, way->type));
  }
  for (const ExprPtr& key : distinct_keys)
    results.add(
        key, is_column(*key) ? add_column(key->name, key->type, key->table) : add_column("key", key->type));
  for (std::size_t i = 0; i < aggregates.calls.size(); ++i) {
    results.add(aggregates.first_column + i,
                add_column(aggregates.calls[i].call->text, group.aggregates[i].type));
  }

  const NodeId node = graph.add({std::move(group), {input}, std::move(schema)}, span);
  if (is_windowed)
    graph.carry_window(node, CarriedWindow{window->spans, {graph.column(node, 0)}, {graph.column(node, 1)}});
  return {node, std::move(results)};
}

}  // namespace tenon::sql
