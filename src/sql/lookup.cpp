#include "sql/lookup.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

ExprPtr over_store(const plan::Lookup& lookup, const ExprPtr& value) {
  return expr::replace_columns(value,
                               [&](const expr::Expr& column) { return lookup.columns[column.column]; });
}

// A cast may round, and 1.5 must not find the row of 2.
ExprPtr exactly_as(const ExprPtr& key, const Type& type) {
  if (key->type == type) return key;
  const ExprPtr converted = expr::try_cast(key, type);
  return expr::call("case", {expr::call("=", {key, converted}), converted, expr::null_constant(type)});
}

bool asks_for(const plan::Lookup& lookup, std::string_view column) {
  return std::ranges::any_of(lookup.questions, [&](const plan::Lookup::Question& question) {
    return lookup.store.columns[question.column].field.name == column;
  });
}

bool can_ask_for(const plan::Lookup& lookup, const expr::Expr& value) {
  if (!is_column(value) || value.type.is_nested()) return false;
  const std::string& name = lookup.store.columns[value.column].field.name;
  const std::vector<std::string>& only_by = lookup.store.store->only_by;
  return !asks_for(lookup, name) && (only_by.empty() || std::ranges::count(only_by, name) > 0);
}

}  // namespace

std::optional<plan::Lookup> lookup_in(const Graph& graph, NodeId right) {
  const plan::Node& node = graph.node(right);
  if (const auto* scan = std::get_if<plan::Scan>(&node.step)) {
    plan::Lookup lookup{.store = graph.sources()[scan->source]};
    if (!lookup.store.store) return std::nullopt;
    for (const plan::SourceColumn& column : lookup.store.columns)
      lookup.columns.push_back(column.expression ? column.expression
                                                 : graph.column(right, lookup.columns.size()));
    return lookup;
  }
  const auto* filter = std::get_if<plan::Filter>(&node.step);
  const auto* project = std::get_if<plan::Project>(&node.step);
  if (filter == nullptr && project == nullptr) return std::nullopt;
  std::optional<plan::Lookup> lookup = lookup_in(graph, node.inputs[0]);
  if (!lookup) return std::nullopt;
  if (filter != nullptr) {
    ExprPtr& condition = lookup->sides[join::right].condition;
    condition = conjunction({condition, over_store(*lookup, filter->condition)});
  } else {
    std::vector<ExprPtr> columns = project->columns;
    for (ExprPtr& column : columns) column = over_store(*lookup, column);
    lookup->columns = std::move(columns);
  }
  return lookup;
}

void take_questions(plan::Lookup& lookup, std::vector<Conjunct>& conjuncts, std::size_t left_width,
                    Span span) {
  std::erase_if(conjuncts, [&](const Conjunct& conjunct) {
    if (conjunct.comparison != "=") return false;
    const ExprPtr& key = conjunct.operands[join::left];
    const ExprPtr column = over_store(
        lookup, shift_columns(conjunct.operands[join::right], -static_cast<std::ptrdiff_t>(left_width)));
    if (!can_ask_for(lookup, *column)) return false;
    lookup.questions.push_back(
        {column->column, at(conjunct.span, [&] { return exactly_as(key, column->type); })});
    lookup.sides[join::left].key.push_back({key});
    lookup.sides[join::right].key.push_back({column});
    return true;
  });
  const std::string store = in_quotes(lookup.store.name);
  for (const std::string& column : lookup.store.store->only_by) {
    if (asks_for(lookup, column)) continue;
    fail(span, fmt::format("To ask {0}, ON must set its column {1} equal to a value of the left side.", store,
                           in_quotes(column)));
  }
  if (lookup.questions.empty()) {
    fail(span,
         fmt::format("To ask {}, ON must set a plain column of it equal to a value of the left side, with =. "
                     "A JOIN without LOOKUP reads it whole, and takes any condition.",
                     store));
  }
}

}  // namespace tenon::sql
