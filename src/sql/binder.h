#pragma once

#include <optional>
#include <span>
#include <vector>

#include "expr/aggregate.h"

#include "sql/relation.h"

namespace tenon::sql {

struct AggregateCall {
  expr::Aggregate aggregate;
  /// As it is written.
  const ast::Expression* call = nullptr;
};

/// The aggregates of one SELECT. Until its rows are grouped, each is a column after the input's.
struct Aggregates {
  std::size_t first_column = 0;
  std::vector<AggregateCall> calls;
};

/// Gives expressions their names and types.
struct Binder {
  const Graph* graph = nullptr;
  std::span<const Symbol> symbols;
  /// For each column that the symbols read.
  std::span<const Origins> origins;
  /// Names that win over the symbols, except inside an aggregate.
  std::span<const Symbol> preferred;
  /// Names that count only where no symbol does.
  std::span<const Symbol> aliases;
  /// Null where aggregates may not stand.
  Aggregates* aggregates = nullptr;
  /// In a join's condition, `a.x = a.x` is surely a slip.
  bool refuses_self_comparison = false;

  ExprPtr bind(const ast::Expression& expression) const;
  ExprPtr bind_condition(const ast::Expression& expression) const;
  /// A column, or a field inside one.
  Symbol resolve(std::span<const ast::Name> path) const;
};

Binder binder_for(const Graph& graph, const Relation& input);

/// An expression that names no column, with its value worked out.
ExprPtr bind_constant(const ast::Expression& expression);
/// A constant interval. `what` starts the sentence of an error.
std::int64_t bind_span_ns(const ast::Expression& expression, std::string_view what);

/// The parts of a condition that AND joins.
std::vector<const ast::Expression*> conjuncts_of(const ast::ExpressionPtr& condition);
/// Whether it is one of `= <> < <= > >=` or IS NOT DISTINCT FROM.
bool is_comparison(const ast::Expression& expression);

}  // namespace tenon::sql
