#pragma once

#include <deque>
#include <map>
#include <optional>
#include <variant>

#include "sql/inserted_rows.h"
#include "sql/options.h"
#include "sql/relation.h"

namespace tenon::sql {

inline constexpr std::string_view dead_letters_option = "dead_letters";

/// A name that CREATE or WITH has given.
struct Definition {
  struct Stream {
    Relation relation;
    /// For a stream with no WITH.
    std::optional<InsertedRows> rows;
  };
  struct View {
    const ast::View* text = nullptr;
    /// It is bound once, or once for each SETTINGS that reach it.
    std::map<const Settings*, Relation> bound;
  };
  struct Sink {
    const ast::Sink* text = nullptr;
    plan::Options options;
    bool takes_letters = false;
    /// What each INSERT INTO it gives, and where that is written.
    std::vector<std::pair<Relation, Span>> inserts;
  };

  std::string name;
  /// Nothing if the declaration has a fault.
  std::variant<std::monostate, Stream, View, Sink> what;
  /// The names that were known before it.
  Definition* previous = nullptr;
};

/// What is in force where a query stands.
struct Scope {
  /// The latest definition.
  Definition* names = nullptr;
  Settings* settings = nullptr;

  Definition* find(std::string_view name) const;
  /// Refuses a name that is unknown, or whose declaration has a fault.
  Definition& require(const ast::Name& name, std::string_view what) const;
};

/// One attempt at binding a script.
struct Context {
  std::string_view script;
  plan::Catalog& catalog;
  const Environment& environment;
  Lines lines;
  Graph graph;
  /// These only own; scopes point into them.
  std::deque<Definition> definitions;
  std::deque<Settings> settings;
  /// The files that FROM has named, by their paths.
  std::map<std::string, Relation> files;
  /// How many queries are being bound, each inside the last.
  std::size_t depth = 0;
  /// Of all queries so far.
  std::size_t result_columns = 0;
  std::optional<plan::Sink> dead_letters;
};

/// Adds a name to the scope, with no meaning yet.
Definition& define(Context& context, Scope& scope, const ast::Name& name);

/// The source that CREATE STREAM declares.
Relation declare_stream(Context& context, const ast::Name& name, const ast::Stream& stream);
Definition::Sink declare_sink(Context& context, const ast::Name& name, const ast::Sink& sink);
/// Gives a query's columns the names and types that the sink declares, if it declares any.
void fit_to_sink(Symbols& columns, const Definition::Sink& sink, const ast::Insert& insert);
/// The positions of the primary key of a sink that has been written to.
std::vector<std::size_t> key_of(const Definition::Sink& sink);
/// The source of `FROM 'path'`, under the name of the file.
Relation bind_file(Context& context, const ast::Name& path);

/// The result of a query. Each symbol is the column at its own position.
Relation bind_query(Context& context, Scope scope, const ast::Query& query);
Relation bind_view(Context& context, Definition& view, Settings* settings);
/// With the query's ORDER BY and LIMIT.
Relation bind_select(Context& context, Scope scope, const ast::Select& select, const ast::Query& query);
/// Applies ORDER BY and LIMIT to the result of UNION or VALUES.
Relation bind_order_and_limit(Context& context, Scope scope, const Relation& input, const ast::Query& query);
/// UNION ALL of the columns that are not hidden, under the names of the first input.
Relation union_all(Graph& graph, std::span<const std::pair<Relation, Span>> inputs);

/// The parts of WHERE that no join has taken as its condition.
using Conjuncts = std::vector<const ast::Expression*>;

Relation bind_table(Context& context, Scope scope, const ast::Table& table, Conjuncts* where = nullptr);
/// The first input of a chain with the first `joins` of its joins.
Relation bind_joins(Context& context, Scope scope, const ast::JoinedTable& chain, std::size_t joins,
                    Conjuncts* where);
/// A CROSS join takes from `where`, if there is one, the parts that name both its sides.
Relation bind_join(Context& context, Scope scope, const ast::Join& join, Relation left, Relation right,
                   Conjuncts* where);

}  // namespace tenon::sql
