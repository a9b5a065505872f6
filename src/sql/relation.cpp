#include "sql/relation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/names.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

/// `a, b and c`, cut short if there are many.
std::string listed(const std::vector<std::string>& names, std::string_view last_joint) {
  constexpr std::size_t most_shown = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) {
    if (i > 0) text += i + 1 == names.size() ? last_joint : ", ";
    text += printable(names[i]);
  }
  return names.size() > most_shown ? fmt::format("{} and {} more", text, names.size() - most_shown) : text;
}

/// Keeps the symbols that pass the test, if any does.
void prefer(std::vector<const Symbol*>& found, FunctionRef<bool(const Symbol&)> test) {
  const auto passes = [&](const Symbol* symbol) { return test(*symbol); };
  if (std::ranges::any_of(found, passes)) std::erase_if(found, std::not_fn(passes));
}

std::vector<std::string> tables_of(std::span<const Symbol> symbols) {
  std::vector<std::string> tables;
  for (const Symbol& symbol : symbols) {
    if (!symbol.table.empty() && std::ranges::find(tables, symbol.table) == tables.end()) {
      tables.push_back(symbol.table);
    }
  }
  return tables;
}

}  // namespace

Relation whole_node(const Graph& graph, NodeId node) {
  Relation relation = {.node = node};
  for (std::size_t i = 0; i < graph.width(node); ++i) {
    relation.symbols.push_back({.name = graph.node(node).schema[i].name, .value = graph.column(node, i)});
  }
  return relation;
}

Relation renamed(Relation relation, const std::string& alias, std::span<const ast::Name> column_names) {
  relation.name = alias;
  std::size_t named = 0;
  for (Symbol& symbol : relation.symbols) {
    symbol.table = alias;
    if (!symbol.hidden && named < column_names.size()) symbol.name = column_names[named++].text;
    if (is_column(*symbol.value)) {
      symbol.value = expr::column(symbol.value->column, symbol.value->type, symbol.name, symbol.table);
    }
  }
  if (named < column_names.size()) {
    fail(column_names[named].span,
         fmt::format("There are {} names, but only {} columns.", column_names.size(), named));
  }
  return relation;
}

Symbols visible(const Symbols& symbols) {
  Symbols result = symbols;
  std::erase_if(result, [](const Symbol& symbol) { return symbol.hidden; });
  return result;
}

void append_symbols(Symbols& symbols, const Symbols& more, std::size_t first_column, Span span) {
  for (const std::string& table : tables_of(more)) {
    if (has_table(symbols, table)) {
      fail(span,
           fmt::format("Two inputs are called {}. Give this one another name with AS.", in_quotes(table)));
    }
  }
  for (Symbol symbol : more) {
    symbol.value = shift_columns(symbol.value, static_cast<std::ptrdiff_t>(first_column));
    symbols.push_back(std::move(symbol));
  }
}

bool has_table(std::span<const Symbol> symbols, std::string_view table) {
  return std::ranges::any_of(symbols, [&](const Symbol& symbol) { return same_name(symbol.table, table); });
}

const Symbol* find_symbol(std::span<const Symbol> symbols, std::string_view table, const ast::Name& name) {
  std::vector<const Symbol*> found;
  for (const Symbol& symbol : symbols) {
    if (same_name(symbol.name, name.text) && (table.empty() || same_name(symbol.table, table))) {
      found.push_back(&symbol);
    }
  }
  if (found.empty()) return nullptr;
  prefer(found, [](const Symbol& symbol) { return !symbol.shadowed; });
  // Only within one input does case tell two columns apart.
  if (std::ranges::all_of(found,
                          [&](const Symbol* symbol) { return symbol->table == found.front()->table; })) {
    prefer(found, [&](const Symbol& symbol) { return symbol.name == name.text; });
  }
  if (found.size() == 1) return found.front();
  std::vector<std::string> meanings;
  for (const Symbol* symbol : found) meanings.push_back(symbol->full_name());
  fail(name.span, fmt::format("{} is ambiguous. Write {}.", in_quotes(name.text), listed(meanings, " or ")));
}

void fail_no_column(std::span<const Symbol> symbols, std::string_view table, const ast::Name& name) {
  std::vector<std::string> known;
  std::string hint;
  for (const Symbol& symbol : symbols) {
    if (table.empty() || same_name(symbol.table, table)) {
      if (std::ranges::find(known, symbol.name) == known.end()) known.push_back(symbol.name);
    } else if (same_name(symbol.name, name.text)) {
      hint = fmt::format(" Did you mean {}?", in_quotes(symbol.full_name()));
    }
  }
  if (hint.empty()) hint = did_you_mean(name.text, known);
  if (hint.empty() && !known.empty()) hint = fmt::format(" The columns are {}.", listed(known, " and "));
  const bool is_quoted = name.span.end - name.span.begin > name.text.size();
  if (is_quoted && table.empty()) hint += " Text needs single quotes.";
  fail(name.span, fmt::format("{} no column {}.{}", table.empty() ? "There is" : in_quotes(table) + " has",
                              in_quotes(name.text), hint));
}

void fail_no_table(std::span<const Symbol> symbols, const ast::Name& table) {
  const std::vector<std::string> known = tables_of(symbols);
  std::string hint = table.text.size() > 2 ? did_you_mean(table.text, known) : "";
  if (hint.empty() && !known.empty()) hint = fmt::format(" Here you can name {}.", listed(known, " and "));
  fail(table.span, fmt::format("There is no input called {}.{}", in_quotes(table.text), hint));
}

void make_names_unique(Symbols& symbols) {
  std::set<std::string> taken;
  std::map<std::string, std::string> table_of_name;
  const auto claim = [&](const std::string& name, const std::string& table) {
    const auto [first, is_new] = table_of_name.emplace(lower_case(name), table);
    // One input may have two names that differ only in case.
    return (is_new || first->second == table) && taken.insert(name).second;
  };
  // A name that was written wins over one that is made here.
  std::vector<Symbol*> repeated;
  for (Symbol& symbol : symbols) {
    if (!claim(symbol.name, symbol.table)) repeated.push_back(&symbol);
  }
  std::map<std::string, std::size_t> last_number;
  for (Symbol* symbol : repeated) {
    std::string name = symbol->full_name();
    while (name == symbol->name || !claim(name, symbol->table)) {
      name = fmt::format("{}_{}", symbol->name, ++last_number[symbol->name]);
    }
    symbol->name = std::move(name);
  }
}

Relation project(Graph& graph, NodeId input, const Symbols& columns, Span span) {
  std::vector<ExprPtr> values;
  std::vector<std::string> names;
  for (const Symbol& column : columns) {
    values.push_back(column.value);
    names.push_back(column.name);
  }
  Relation result = whole_node(graph, graph.add_project(input, std::move(values), names, span));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    result.symbols[i].hidden = result.symbols[i].shadowed = columns[i].hidden;
  }
  return result;
}

ExprPtr event_time(const Graph& graph, const Relation& input, Span span) {
  const auto origins = [&](const Symbol& symbol) {
    return origins_of(*symbol.value, graph.facts(input.node).origins);
  };
  std::vector<const Symbol*> times;
  for (const Symbol& symbol : input.symbols) {
    if (symbol.value->type.is_instant()) times.push_back(&symbol);
  }
  prefer(times, [&](const Symbol& time) {
    return same_name(time.name, insert_time_column) && !graph.is_insert_time(origins(time));
  });
  prefer(times, [&](const Symbol& time) { return graph.has_watermark(origins(time)); });
  prefer(times, [&](const Symbol& time) { return graph.is_insert_time(origins(time)); });
  prefer(times, [&](const Symbol& time) { return time.value->type.is_timestamp(); });
  if (times.size() > 1 && graph.has_watermark(origins(*times.front()))) {
    prefer(times, [&](const Symbol& time) { return origins(time).front().copied; });
  }
  if (times.size() == 1) return times.front()->value;

  std::vector<std::string> names;
  for (const Symbol* time : times) names.push_back(time->name);
  const std::string example = times.empty() ? "ts" : printable(names.front());
  fail(span,
       fmt::format("The time of {0} can't be told: {1}. Declare it in CREATE STREAM, as in ({2} TIMESTAMP, "
                   "WATERMARK FOR {2} AS {2} - 5s), or select only that time in a subquery.",
                   in_quotes(input.name),
                   times.empty() ? "it has no timestamp column" : "it may be " + listed(names, " or "),
                   example));
}

}  // namespace tenon::sql
