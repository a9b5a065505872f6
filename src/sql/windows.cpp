#include "sql/windows.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/limits.h"
#include "base/names.h"
#include "data/text.h"
#include "sql/binder.h"
#include "sql/fault.h"
#include "sql/retype.h"

namespace tenon::sql {
namespace {

constexpr std::array<std::string_view, 2> bound_names = {"window_start", "window_end"};

std::int64_t positive_span_ns(const ast::Expression& span, std::string_view what) {
  const std::int64_t span_ns = bind_span_ns(span, what);
  if (span_ns <= 0) fail(span.span, fmt::format("{} must be above zero.", what));
  return span_ns;
}

WindowSpans bind_spans(const ast::WindowTable& call) {
  WindowSpans spans = {.size_ns = positive_span_ns(*call.size, "A window's size")};
  spans.slide_ns = call.slide ? positive_span_ns(*call.slide, "A window's slide") : spans.size_ns;
  if (spans.slide_ns > spans.size_ns) {
    fail(call.slide->span,
         "A window's slide can't be longer than its size. The slide comes first: hop(input, "
         "time, slide, size).");
  }
  const std::int64_t per_row = join::Windows{.size = spans.size_ns, .slide = spans.slide_ns}.per_row();
  if (static_cast<std::size_t>(per_row) > limits::windows_per_row) {
    fail(call.slide->span,
         fmt::format("Each row would be in {} windows, and the limit is {}. Use a longer slide.", per_row,
                     limits::windows_per_row));
  }
  if (call.offset) {
    spans.offset_ns = bind_span_ns(*call.offset, "A window's offset") % spans.slide_ns;
    if (spans.offset_ns < 0) spans.offset_ns += spans.slide_ns;
  }
  return spans;
}

/// New windows replace those that the input carries, but no other column.
void drop_old_bounds(const Graph& graph, Relation& input, Span span) {
  const std::optional<CarriedWindow>& old = graph.facts(input.node).window;
  std::erase_if(input.symbols, [&](const Symbol& symbol) {
    if (!same_name(symbol.name, bound_names[0]) && !same_name(symbol.name, bound_names[1])) return false;
    if (old) return true;
    fail(span,
         fmt::format("The input already has a column {0}. Rename it in a subquery, as in SELECT * RENAME "
                     "({0} AS old_{0}).",
                     symbol.name));
  });
}

std::optional<Unwindowed> through_projection(Graph& graph, const Unwindowed& input, NodeId id) {
  const plan::Node& node = graph.node(id);
  const std::vector<ExprPtr>& old_columns = std::get<plan::Project>(node.step).columns;
  Unwindowed result = {.positions = std::vector<std::size_t>(old_columns.size())};
  std::vector<ExprPtr> columns;
  std::vector<std::string> names;
  std::vector<std::size_t> bounds;
  for (std::size_t i = 0; i < old_columns.size(); ++i) {
    if (input.reads_window(old_columns[i])) {
      if (!is_column(*old_columns[i])) return std::nullopt;
      bounds.push_back(i);
    } else {
      result.positions[i] = columns.size();
      columns.push_back(input.moved(old_columns[i]));
      names.push_back(node.schema[i].name);
    }
  }
  // The projection may have left the time out.
  result.time = expr::replace_columns(input.time, [&](const expr::Expr& column) {
    std::size_t at = 0;
    while (at < columns.size() && !expr::same_expression(*columns[at], column)) ++at;
    if (at == columns.size()) {
      columns.push_back(graph.column(input.node, column.column));
      names.push_back(columns.back()->name);
    }
    return expr::column(at, column.type, column.name, column.table);
  });
  result.width = columns.size();
  for (const std::size_t i : bounds) {
    result.positions[i] = result.width + input.positions[old_columns[i]->column] - input.width;
  }
  result.node = graph.add_project(input.node, std::move(columns), names, graph.facts(id).span);
  return result;
}

}  // namespace

Relation assign_windows(Graph& graph, Relation input, const ast::WindowTable& call, Span span) {
  ExprPtr time = binder_for(graph, input).bind(*call.time);
  if (!time->type.is_instant()) {
    retype_blank(binder_for(graph, input), *time, Type::timestamp());
    fail(call.time->span,
         fmt::format("Windows need a TIMESTAMP or a DATE, but this is {}. Declare the column as "
                     "a TIMESTAMP in CREATE STREAM.",
                     printable(time->type.name())));
  }
  const WindowSpans spans = bind_spans(call);
  const join::Windows windows = windows_in_ticks(spans, {&time, 1});
  drop_old_bounds(graph, input, span);

  Schema schema = graph.node(input.node).schema;
  const std::size_t start = schema.size();
  for (const std::string_view name : bound_names) schema.push_back({std::string(name), time->type});
  const NodeId node = graph.add({plan::AssignWindows{time, windows}, {input.node}, std::move(schema)}, span);
  graph.carry_window(node,
                     CarriedWindow{spans, {graph.column(node, start)}, {graph.column(node, start + 1)}});
  for (std::size_t i = 0; i < bound_names.size(); ++i) {
    input.symbols.push_back(
        {.table = input.name, .name = std::string(bound_names[i]), .value = graph.column(node, start + i)});
  }
  input.node = node;
  return input;
}

join::Windows windows_in_ticks(const WindowSpans& spans, std::span<ExprPtr> times) {
  const std::int64_t tick_ns =
      make_time_type(times, std::array<Int128, 3>{spans.size_ns, spans.slide_ns, spans.offset_ns});
  return {spans.size_ns / tick_ns, spans.slide_ns / tick_ns, spans.offset_ns / tick_ns};
}

std::string describe(const WindowSpans& spans) {
  std::string text = span_text(spans.size_ns) + " windows";
  if (spans.slide_ns != spans.size_ns) text += " every " + span_text(spans.slide_ns);
  if (spans.offset_ns != 0) text += " offset by " + span_text(spans.offset_ns);
  return text;
}

bool Unwindowed::reads_window(const ExprPtr& value) const {
  return value && reads_from(*moved(value), width);
}

ExprPtr Unwindowed::moved(const ExprPtr& value) const {
  if (!value) return nullptr;
  return expr::replace_columns(value, [&](const expr::Expr& column) {
    return expr::column(positions[column.column], column.type, column.name, column.table);
  });
}

std::optional<Unwindowed> without_windows(Graph& graph, NodeId id) {
  const plan::Node& node = graph.node(id);
  if (const auto* assign = std::get_if<plan::AssignWindows>(&node.step)) {
    Unwindowed result = {node.inputs.front(), node.schema.size() - 2, assign->time,
                         std::vector<std::size_t>(node.schema.size())};
    std::iota(result.positions.begin(), result.positions.end(), 0);
    return result;
  }
  const auto* filter = std::get_if<plan::Filter>(&node.step);
  if (filter == nullptr && !std::holds_alternative<plan::Project>(node.step)) return std::nullopt;
  std::optional<Unwindowed> input = without_windows(graph, node.inputs.front());
  if (!input) return std::nullopt;
  if (filter == nullptr) return through_projection(graph, *input, id);
  if (input->reads_window(filter->condition)) return std::nullopt;
  input->node = graph.add_filter(input->node, input->moved(filter->condition), graph.facts(id).span);
  return input;
}

}  // namespace tenon::sql
