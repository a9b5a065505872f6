// What surrounds a SELECT: WITH, UNION, SETTINGS, and the names of streams and views.

#include <fmt/core.h>

#include "base/limits.h"
#include "base/names.h"
#include "sql/bounds.h"
#include "sql/context.h"
#include "sql/fault.h"
#include "sql/group.h"
#include "sql/retype.h"
#include "sql/tokens.h"

namespace tenon::sql {
namespace {

Relation without_repeats(Context& context, Scope scope, const Relation& input, Span span) {
  Symbols columns = input.symbols;
  std::vector<ExprPtr> keys;
  for (const Symbol& column : columns) keys.push_back(column.value);
  const Aggregated groups = add_group(context, scope, input.node, std::move(keys), {}, span);
  for (Symbol& column : columns) column.value = groups.results.apply(column.value, span);
  return project(context.graph, groups.node, columns, span);
}

Relation bind_union(Context& context, Scope scope, const ast::Union& all) {
  std::vector<std::pair<Relation, Span>> inputs;
  for (std::size_t i = 0; i < all.inputs.size(); ++i) {
    const Span span = all.inputs[i]->span;
    inputs.emplace_back(bind_query(context, scope, *all.inputs[i]), span);
    if (i + 1 == all.distinct_inputs) {
      inputs = {{without_repeats(context, scope, union_all(context.graph, inputs), span), span}};
    }
  }
  return union_all(context.graph, inputs);
}

Relation bind_body(Context& context, Scope scope, const ast::Query& query) {
  if (const auto* select = std::get_if<ast::Select>(&query.body))
    return bind_select(context, scope, *select, query);
  Relation rows;
  if (const auto* values = std::get_if<ast::Values>(&query.body)) {
    rows = bind_values(context.graph, *values, context.lines, query.span);
  } else if (const auto* all = std::get_if<ast::Union>(&query.body)) {
    rows = bind_union(context, scope, *all);
  } else {
    rows = bind_query(context, scope, *std::get<ast::Subquery>(query.body).query);
  }
  return bind_order_and_limit(context, scope, rows, query);
}

Schema common_schema(std::span<const std::pair<Relation, Span>> inputs) {
  Schema schema;
  for (const Symbol& column : visible(inputs.front().first.symbols)) schema.push_back({.name = column.name});
  for (const auto& [input, span] : inputs) {
    const Symbols columns = visible(input.symbols);
    if (columns.size() != schema.size()) {
      fail(span, fmt::format("This query must give as many columns as the first: {}, not {}.", schema.size(),
                             columns.size()));
    }
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const std::optional<Type> common = expr::common_type(schema[i].type, columns[i].value->type);
      if (!common) {
        fail(span,
             fmt::format("The column {} is {} here, but {} before. Columns go by position; use CAST to give "
                         "them one type.",
                         in_quotes(columns[i].name), printable(columns[i].value->type.name()),
                         printable(schema[i].type.name())));
      }
      schema[i].type = *common;
    }
  }
  return schema;
}

}  // namespace

Definition* Scope::find(std::string_view name) const {
  Definition* definition = names;
  while (definition != nullptr && !same_name(definition->name, name)) definition = definition->previous;
  return definition;
}

Definition& Scope::require(const ast::Name& name, std::string_view what) const {
  if (Definition* definition = find(name.text)) {
    if (std::holds_alternative<std::monostate>(definition->what)) fail(name.span, "");
    return *definition;
  }
  std::vector<std::string> known;
  for (const Definition* other = names; other != nullptr; other = other->previous)
    known.push_back(other->name);
  std::string hint = did_you_mean(name.text, known);
  if (hint.empty()) {
    hint = name.text.find('.') == std::string::npos ? " Declare it with CREATE before it is used."
                                                    : " A file's path needs single quotes.";
  }
  fail(name.span, fmt::format("There is no {} called {}.{}", what, in_quotes(name.text), hint));
}

Definition& define(Context& context, Scope& scope, const ast::Name& name) {
  if (context.definitions.size() == bounds::names)
    fail_past_limit(name.span, bounds::names, "streams, views and sinks");
  Definition& definition = context.definitions.emplace_back();
  definition.name = name.text;
  definition.previous = std::exchange(scope.names, &definition);
  return definition;
}

Relation bind_query(Context& context, Scope scope, const ast::Query& query) {
  // The parser has not seen how deep views lead. A fault ends the statement, which resets the count.
  if (++context.depth > 2 * limits::sql_nesting) fail_too_deep(query.span);
  if (context.result_columns > bounds::result_columns)
    fail_past_limit(query.span, bounds::result_columns, "columns in all queries together");
  if (!query.settings.empty())
    scope.settings = &context.settings.emplace_back(query.settings, scope.settings);
  for (const ast::View& view : query.with) {
    for (const ast::View* earlier = query.with.data(); earlier != &view; ++earlier) {
      if (same_name(earlier->name.text, view.name.text))
        fail(view.name.span, in_quotes(view.name.text) + " is named twice.");
    }
    Definition& definition = define(context, scope, view.name);
    definition.what = Definition::View{&view};
    bind_view(context, definition, scope.settings);
  }
  Relation result = bind_body(context, scope, query);
  if (!query.settings.empty()) scope.settings->finish();
  context.result_columns += result.symbols.size();
  --context.depth;
  return result;
}

Relation bind_view(Context& context, Definition& view, Settings* settings) {
  auto& [text, bound] = std::get<Definition::View>(view.what);
  auto known = bound.find(settings);
  if (known == bound.end()) {
    const Relation result = bind_query(context, {view.previous, settings}, *text->query);
    context.graph.name_view(result.node, view.name);
    known = bound.emplace(settings, renamed(result, view.name, text->column_names)).first;
  }
  return known->second;
}

Relation union_all(Graph& graph, std::span<const std::pair<Relation, Span>> inputs) {
  retype_blank_in_union(graph, inputs);
  plan::Node all = {.step = plan::Union{}, .schema = common_schema(inputs)};
  for (const auto& [input, span] : inputs) {
    Symbols columns = visible(input.symbols);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i].name = all.schema[i].name;
      columns[i].value = at(span, [&] { return expr::cast(columns[i].value, all.schema[i].type); });
    }
    all.inputs.push_back(project(graph, input.node, columns, span).node);
  }
  return whole_node(graph,
                    inputs.size() == 1 ? all.inputs.front() : graph.add(std::move(all), inputs[1].second));
}

}  // namespace tenon::sql
