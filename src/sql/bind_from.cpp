// The inputs that FROM names, and the chains of joins between them.

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "sql/binder.h"
#include "sql/context.h"
#include "sql/fault.h"
#include "sql/windows.h"

namespace tenon::sql {
namespace {

Relation bind_named(Context& context, Scope scope, const ast::Name& name) {
  Definition& definition = scope.require(name, "stream or view");
  if (const auto* stream = std::get_if<Definition::Stream>(&definition.what)) return stream->relation;
  if (std::holds_alternative<Definition::Sink>(definition.what)) {
    fail(name.span, fmt::format("{} is a sink, which can only be written to.", in_quotes(name.text)));
  }
  return bind_view(context, definition, scope.settings);
}

/// The names of an element: itself, and its fields if it is a row.
Symbols element_symbols(const ExprPtr& element, const ast::Table& table) {
  const std::string alias = table.alias ? table.alias->text : "";
  const std::vector<ast::Name>& names = table.column_names;
  const std::span<const Field> fields =
      element->type.kind() == Kind::row ? element->type.children() : std::span<const Field>();
  if (names.size() > std::max<std::size_t>(1, fields.size())) {
    fail(names.back().span, fmt::format("There are {} names, but an element is {}.", names.size(),
                                        printable(element->type.name())));
  }
  // One name is the whole element's; several, or none, are its fields'.
  const bool names_fields = !fields.empty() && names.size() != 1;
  std::string name = alias.empty() ? "unnest" : alias;
  if (names.size() == 1) name = names.front().text;
  Symbols symbols = {
      {.table = alias, .name = name, .value = element, .hidden = names_fields, .shadowed = names_fields}};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    symbols.push_back({.table = alias,
                       .name = names_fields && i < names.size() ? names[i].text : fields[i].name,
                       .value = expr::call("field", {element, expr::string_constant(fields[i].name)}),
                       .hidden = !names_fields,
                       .shadowed = !names_fields});
  }
  return symbols;
}

Relation bind_unnest(Graph& graph, Relation input, const ast::Table& table, bool keep_empty) {
  const ast::Expression& text = *std::get<ast::UnnestTable>(table.form).array;
  const ExprPtr array = binder_for(graph, input).bind(text);
  if (array->type.layout() != Layout::list) {
    fail(text.span,
         fmt::format("UNNEST needs an array or a map, but this is {}.", printable(array->type.name())));
  }
  Schema schema = graph.node(input.node).schema;
  schema.push_back({"element", array->type.element()});
  const std::size_t element = schema.size() - 1;
  input.node = graph.add({plan::Unnest{array, keep_empty}, {input.node}, std::move(schema)}, table.span);
  append_symbols(input.symbols, element_symbols(graph.column(input.node, element), table), 0, table.span);
  return input;
}

Relation join_unnest(Graph& graph, Relation input, const ast::Join& join) {
  const bool is_plain = join.method == ast::JoinMethod::plain || join.method == ast::JoinMethod::cross;
  const join::JoinType& type = join.type;
  if (!is_plain || join.one_to_one || join.natural || !type.pairs || type.first_pair_only ||
      type.unmatched[join::right] || !join.using_columns.empty() || !join.options.empty() ||
      join.right->as_of) {
    fail(join.span, "UNNEST takes only a comma, CROSS JOIN, JOIN ... ON or LEFT JOIN ... ON true.");
  }
  const bool keep_empty = type.unmatched[join::left];
  Relation result = bind_unnest(graph, std::move(input), *join.right, keep_empty);
  const ExprPtr condition =
      join.on ? conjunction({binder_for(graph, result).bind_condition(*join.on)}) : nullptr;
  if (condition && keep_empty)
    fail(join.on->span, "LEFT JOIN UNNEST takes only ON true. Filter its rows with WHERE.");
  result.node = graph.add_filter(result.node, condition, join.span);
  return result;
}

/// Whether filtering its left input first gives the same rows as filtering its result.
bool lets_where_through(const ast::Join& join) {
  return !join.type.unmatched[join::right] && !join.one_to_one && join.options.empty();
}

Relation bind_unaliased(Context& context, Scope scope, const ast::Table& table, Conjuncts* where) {
  if (const auto* named = std::get_if<ast::NamedTable>(&table.form))
    return bind_named(context, scope, named->name);
  if (const auto* file = std::get_if<ast::FileTable>(&table.form)) return bind_file(context, file->path);
  if (const auto* subquery = std::get_if<ast::Subquery>(&table.form))
    return bind_query(context, scope, *subquery->query);
  if (const auto* window = std::get_if<ast::WindowTable>(&table.form)) {
    return assign_windows(context.graph, bind_table(context, scope, *window->input), *window, table.span);
  }
  const auto& chain = std::get<ast::JoinedTable>(table.form);
  return bind_joins(context, scope, chain, chain.joins.size(), where);
}

/// The right side of a join may have FOR SYSTEM_TIME AS OF.
Relation bind_any_table(Context& context, Scope scope, const ast::Table& table, Conjuncts* where) {
  if (std::holds_alternative<ast::UnnestTable>(table.form)) {
    Relation result =
        bind_unnest(context.graph, one_row(context.graph, context.lines, table.span), table, false);
    result.name = table.alias ? table.alias->text : "unnest";
    return result;
  }
  Relation relation = bind_unaliased(context, scope, table, table.alias ? nullptr : where);
  if (!table.alias) return relation;
  if (std::holds_alternative<ast::JoinedTable>(table.form)) {
    // Under one alias, the inputs of a join are as SELECT * gives them.
    std::erase_if(relation.symbols, [](const Symbol& symbol) { return symbol.hidden || !symbol.in_star; });
    make_names_unique(relation.symbols);
    relation = project(context.graph, relation.node, relation.symbols, table.span);
  }
  return renamed(std::move(relation), table.alias->text, table.column_names);
}

}  // namespace

Relation bind_table(Context& context, Scope scope, const ast::Table& table, Conjuncts* where) {
  if (table.as_of) fail(table.as_of->span, "FOR SYSTEM_TIME AS OF belongs on the right side of a join.");
  return bind_any_table(context, scope, table, where);
}

Relation bind_joins(Context& context, Scope scope, const ast::JoinedTable& chain, std::size_t joins,
                    Conjuncts* where) {
  const auto where_after = [&](std::size_t done) {
    const auto later = std::span(chain.joins).first(joins).subspan(done);
    return std::ranges::all_of(later, lets_where_through) ? where : nullptr;
  };
  Relation result = bind_table(context, scope, *chain.first, where_after(0));
  for (std::size_t i = 0; i < joins; ++i) {
    const ast::Join& join = chain.joins[i];
    if (join.method == ast::JoinMethod::aggregate) {
      fail(join.span, "An AGGREGATE JOIN must end its FROM. To join its results, put it in a subquery.");
    }
    if (std::holds_alternative<ast::UnnestTable>(join.right->form)) {
      result = join_unnest(context.graph, std::move(result), join);
    } else {
      Relation right = bind_any_table(context, scope, *join.right, nullptr);
      result = bind_join(context, scope, join, std::move(result), std::move(right), where_after(i + 1));
    }
  }
  return result;
}

}  // namespace tenon::sql
