#include "sql/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/bounds.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

void merge(Origins& into, const Origins& more) {
  // The inputs of a long union mostly come in the order of their sources.
  const bool is_in_order = into.empty() || more.empty() || into.back() < more.front();
  into.insert(into.end(), more.begin(), more.end());
  if (is_in_order && more.size() <= 1) return;
  std::ranges::sort(into);
  into.erase(std::unique(into.begin(), into.end()), into.end());
}

Origins derived(Origins origins) {
  for (Origin& origin : origins) origin.copied = false;
  return origins;
}

/// The ways in which a projection's columns say one of the values.
std::vector<ExprPtr> projected(std::span<const ExprPtr> values, const plan::Project& project,
                               const Schema& schema) {
  const auto find = [&](std::span<const ExprPtr> wanted) {
    std::vector<ExprPtr> found;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      if (is_among(*project.columns[i], wanted))
        found.push_back(expr::column(i, schema[i].type, schema[i].name));
    }
    return found;
  };
  std::vector<ExprPtr> ways = find(values);
  // After a FULL join, the two sides' bounds together are still the window.
  for (const ExprPtr& value : values) {
    if (value->form != expr::Expr::Form::call || value->name != "coalesce") continue;
    std::vector<ExprPtr> parts;
    for (const ExprPtr& argument : value->arguments) {
      if (const auto found = find({&argument, 1}); !found.empty()) parts.push_back(found.front());
    }
    if (parts.size() == value->arguments.size()) ways.push_back(expr::call("coalesce", std::move(parts)));
  }
  return ways;
}

/// Fills in the facts of one node, from those of its inputs.
struct FactFinder {
  const Graph& graph;
  const plan::Node& node;
  Facts& facts;

  const Facts& input(std::size_t index = 0) const { return graph.facts(node.inputs[index]); }
  void append(const std::vector<Origins>& origins) const {
    facts.origins.insert(facts.origins.end(), origins.begin(), origins.end());
  }
  void append_window_bounds(const expr::Expr& time, const Facts& from) const {
    facts.origins.insert(facts.origins.end(), 2, derived(origins_of(time, from.origins)));
  }
  void pass_rows_on() const {
    facts.origins = input().origins;
    facts.window = input().window;
  }

  void operator()(const plan::Scan& scan) const {
    for (std::size_t i = 0; i < node.schema.size(); ++i) facts.origins.push_back({{scan.source, i}});
    facts.primary_key = graph.sources()[scan.source].primary_key;
  }

  void operator()(const plan::Filter&) const {
    pass_rows_on();
    facts.primary_key = input().primary_key;
  }

  void operator()(const plan::Project& project) const {
    for (const ExprPtr& value : project.columns) facts.origins.push_back(origins_of(*value, input().origins));
    for (const std::size_t part : input().primary_key) {
      const auto kept = std::ranges::find_if(
          project.columns, [&](const ExprPtr& value) { return is_column(*value) && value->column == part; });
      if (kept == project.columns.end()) {
        facts.primary_key.clear();
        break;
      }
      facts.primary_key.push_back(static_cast<std::size_t>(kept - project.columns.begin()));
    }
    if (const std::optional<CarriedWindow>& window = input().window) {
      keep_if_named({window->spans, projected(window->starts, project, node.schema),
                     projected(window->ends, project, node.schema)});
    }
  }

  void operator()(const plan::Union&) const {
    pass_rows_on();
    for (std::size_t i = 1; i < node.inputs.size(); ++i) {
      const Facts& other = input(i);
      for (std::size_t c = 0; c < node.schema.size(); ++c) merge(facts.origins[c], other.origins[c]);
      std::optional<CarriedWindow> shared = std::exchange(facts.window, std::nullopt);
      if (!shared || !other.window || shared->spans != other.window->spans) continue;
      std::erase_if(shared->starts,
                    [&](const ExprPtr& start) { return !is_among(*start, other.window->starts); });
      std::erase_if(shared->ends, [&](const ExprPtr& end) { return !is_among(*end, other.window->ends); });
      keep_if_named(std::move(*shared));
    }
  }

  void operator()(const plan::Unnest&) const { pass_rows_on(); }
  void operator()(const plan::Sort&) const { pass_rows_on(); }
  void operator()(const plan::Limit&) const { pass_rows_on(); }

  void operator()(const plan::AssignWindows& assign) const {
    append(input().origins);
    append_window_bounds(*assign.time, input());
  }

  void operator()(const plan::Join& join) const {
    for (const join::Side side : join::both_sides) {
      append(input(side).origins);
      if (join.rules.family == join::Family::window && !join.inherits_windows) {
        append_window_bounds(*join.sides[side].time, input(side));
      }
    }
  }

  void operator()(const plan::Lookup&) const { append(input().origins); }

  void operator()(const plan::AggregateJoin& join) const {
    const std::size_t key_parts = join.branches.front().key.size();
    facts.origins.resize(key_parts + 2 + join.aggregates.size());
    for (std::size_t i = 0; i < join.branches.size(); ++i) {
      const plan::JoinSide& branch = join.branches[i];
      for (std::size_t part = 0; part < key_parts; ++part) {
        merge(facts.origins[part], origins_of(*branch.key[part].value, input(i).origins));
      }
      merge(facts.origins[key_parts], origins_of(*branch.time, input(i).origins));
    }
    if (join.single_sided) append(input().origins);
  }

  void operator()(const plan::Group& group) const {
    if (group.time && !group.inherits_windows) append_window_bounds(*group.time, input());
    for (const ExprPtr& key : group.keys) facts.origins.push_back(origins_of(*key, input().origins));
  }

  void keep_if_named(CarriedWindow window) const {
    if (!window.starts.empty() || !window.ends.empty()) facts.window = std::move(window);
  }
};

}  // namespace

Origins origins_of(const expr::Expr& value, std::span<const Origins> columns) {
  if (is_column(value)) return value.column < columns.size() ? columns[value.column] : Origins();
  Origins origins;
  if (is_constant(value)) return origins;
  if (value.name == "coalesce") {
    for (const ExprPtr& argument : value.arguments) merge(origins, origins_of(*argument, columns));
  } else if (value.type.is_instant() && (value.name == "cast" || value.name == "+" || value.name == "-")) {
    const expr::Expr& time = *value.arguments.front();
    if (time.type.is_instant() && (value.arguments.size() == 1 || is_constant(*value.arguments.back()))) {
      origins = derived(origins_of(time, columns));
    }
  }
  return origins;
}

ExprPtr CarriedWindow::start() const {
  return starts.empty() ? expr::call("-", {ends.front(), expr::interval_constant(spans.size_ns)})
                        : starts.front();
}

ExprPtr CarriedWindow::end() const {
  return ends.empty() ? expr::call("+", {starts.front(), expr::interval_constant(spans.size_ns)})
                      : ends.front();
}

NodeId Graph::add_source(plan::Source source, Span span) {
  plan::Node scan = {.step = plan::Scan{sources_.size()}};
  for (const plan::SourceColumn& column : source.columns) scan.schema.push_back(column.field);
  sources_.push_back(std::move(source));
  return add(std::move(scan), span);
}

NodeId Graph::add(plan::Node node, Span span) {
  Facts facts = {.span = span};
  for (const NodeId input : node.inputs) facts.depth = std::max(facts.depth, facts_[input].depth + 1);
  if (facts.depth > bounds::plan_depth) {
    fail(span,
         fmt::format("Rows would pass through more than {} steps to get here, which is the limit. Split "
                     "the job in two.",
                     bounds::plan_depth));
  }
  if (nodes_.size() == bounds::plan_steps) {
    fail(span, fmt::format("The script has more than {} steps, which is the limit.", bounds::plan_steps));
  }
  // Two inputs at the limit may still be joined, with their hidden columns.
  if (node.schema.size() > 4 * limits::columns) {
    fail(span,
         fmt::format("There are too many columns here. An input or a result may have {}.", limits::columns));
  }
  std::visit(FactFinder{*this, node, facts}, node.step);
  facts.origins.resize(node.schema.size());
  nodes_.push_back(std::move(node));
  facts_.push_back(std::move(facts));
  return nodes_.size() - 1;
}

NodeId Graph::add_filter(NodeId input, ExprPtr condition, Span span) {
  if (!condition) return input;
  return add({plan::Filter{std::move(condition)}, {input}, nodes_[input].schema}, span);
}

NodeId Graph::add_project(NodeId input, std::vector<ExprPtr> columns, std::span<const std::string> names,
                          Span span) {
  Schema schema;
  bool changes_nothing = columns.size() == width(input);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    schema.push_back({names[i], columns[i]->type});
    changes_nothing = changes_nothing && is_column(*columns[i]) && columns[i]->column == i;
  }
  if (changes_nothing && schema == nodes_[input].schema) return input;
  return add({plan::Project{std::move(columns)}, {input}, std::move(schema)}, span);
}

ExprPtr Graph::column(NodeId id, std::size_t index) const {
  const Field& field = nodes_[id].schema[index];
  return expr::column(index, field.type, field.name);
}

bool Graph::has_watermark(const Origins& origins) const {
  return !origins.empty() && std::ranges::all_of(origins, [&](const Origin& origin) {
    const std::optional<plan::Watermark>& watermark = sources_[origin.source].watermark;
    return watermark && watermark->column == origin.column;
  });
}

bool Graph::is_insert_time(const Origins& origins) const {
  return !origins.empty() && std::ranges::all_of(origins, [&](const Origin& origin) {
    const plan::Source& source = sources_[origin.source];
    return !source.options && same_name(source.columns[origin.column].field.name, insert_time_column);
  });
}

}  // namespace tenon::sql
