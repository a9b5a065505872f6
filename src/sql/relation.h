#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/ast.h"
#include "sql/graph.h"

namespace tenon::sql {

inline std::string full_name(const std::string& table, const std::string& name) {
  return table.empty() ? name : table + "." + name;
}

/// A column as a query names it.
struct Symbol {
  /// Its input's alias. A column that two inputs share, as with USING, has none.
  std::string table;
  std::string name;
  ExprPtr value;
  /// No star gives it, as with `filename`.
  bool hidden = false;
  /// Whether a bare `*` gives it. `table.*` does even if not.
  bool in_star = true;
  /// A name with no table finds it only if it finds nothing else.
  bool shadowed = false;

  std::string full_name() const { return sql::full_name(table, name); }
};

using Symbols = std::vector<Symbol>;

/// A node, and the names that a query has for its columns.
struct Relation {
  NodeId node = 0;
  Symbols symbols;
  /// For the report.
  std::string name;
};

/// Each column of a node, under its name in the schema.
Relation whole_node(const Graph& graph, NodeId node);

/// Gives the relation an alias, and its first columns new names.
Relation renamed(Relation relation, const std::string& alias, std::span<const ast::Name> column_names = {});

/// The columns that are not hidden.
Symbols visible(const Symbols& symbols);

/// Adds the symbols of an input whose columns start at `first_column`. Refuses an alias that is in use.
void append_symbols(Symbols& symbols, const Symbols& more, std::size_t first_column, Span span);

bool has_table(std::span<const Symbol> symbols, std::string_view table);
/// Null if there is none. With no table, it looks in all of them. Refuses a name that is ambiguous.
const Symbol* find_symbol(std::span<const Symbol> symbols, std::string_view table, const ast::Name& name);
[[noreturn]] void fail_no_column(std::span<const Symbol> symbols, std::string_view table,
                                 const ast::Name& name);
[[noreturn]] void fail_no_table(std::span<const Symbol> symbols, const ast::Name& table);

/// Changes the later of two equal names: it gets its table as a prefix, or else a number.
void make_names_unique(Symbols& symbols);

/// A projection to the symbols' values.
Relation project(Graph& graph, NodeId input, const Symbols& columns, Span span);

/// The event time of an input whose time the query does not name.
ExprPtr event_time(const Graph& graph, const Relation& input, Span span);

}  // namespace tenon::sql
