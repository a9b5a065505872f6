#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/relation.h"

namespace tenon::sql {

/// Finds the line of a place in the script.
class Lines {
 public:
  explicit Lines(std::string_view script);

  std::uint32_t of(Span span) const;

 private:
  std::vector<std::size_t> line_ends_;
};

/// The rows of a stream that the script fills, so that a DELETE can tell which of them it removes. Each
/// statement is given the time at which it runs.
class InsertedRows {
 public:
  InsertedRows(const Graph& graph, const Relation& stream);

  plan::Change insert(const ast::Insert& statement, const ast::Values& values, const ExprPtr& time,
                      const Lines& lines);
  plan::Change remove(const ast::Delete& statement, const ExprPtr& time, const Lines& lines);

 private:
  std::vector<std::size_t> target_columns(const std::vector<ast::Name>& names) const;
  /// What a column holds if the statement gives it nothing.
  ColumnPtr default_values(std::size_t column, std::size_t rows, const ExprPtr& time) const;
  void compute_columns(Batch& rows, const ast::Values& values) const;
  void remember(const Batch& rows);

  const Graph& graph_;
  Relation stream_;
  std::size_t source_index_;
  const plan::Source& source_;
  /// Every row so far, and whether it is still there.
  std::vector<std::shared_ptr<Column>> history_;
  std::vector<bool> is_current_;
  std::unordered_map<std::string, std::size_t> row_of_key_;
};

/// A source that has the rows of VALUES.
Relation bind_values(Graph& graph, const ast::Values& values, const Lines& lines, Span span);
/// The input of a query that has no FROM: one row, with no columns to name.
Relation one_row(Graph& graph, const Lines& lines, Span span);

}  // namespace tenon::sql
