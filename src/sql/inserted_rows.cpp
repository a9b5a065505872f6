#include "sql/inserted_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "data/compare.h"
#include "data/gather.h"
#include "sql/binder.h"
#include "sql/fault.h"

namespace tenon::sql {
namespace {

using From = plan::SourceColumn::From;

void check_width(const ast::ValuesRow& row, std::size_t columns) {
  if (row.values.size() != columns) {
    fail(row.span, fmt::format("This row needs {} {}, but has {}.", columns,
                               columns == 1 ? "value" : "values", row.values.size()));
  }
}

void append_value(Column& column, const ExprPtr& value, Span span) {
  const ExprPtr converted = at(span, [&] { return expr::cast(value, column.type); });
  column.append_rows(*constant_value(*converted, span), 0, 1);
}

std::vector<std::uint32_t> lines_of(const ast::Values& values, const Lines& lines) {
  std::vector<std::uint32_t> result;
  for (const ast::ValuesRow& row : values.rows) result.push_back(lines.of(row.span));
  return result;
}

Relation add_stored_rows(Graph& graph, const Batch& rows, std::vector<std::uint32_t> lines, Span span) {
  const std::size_t number = graph.number_values();
  plan::Source source = {.name = number == 1 ? "(values)" : fmt::format("(values {})", number)};
  for (const ColumnPtr& column : rows.columns) {
    source.columns.push_back({.field = {fmt::format("col{}", source.columns.size()), column->type}});
  }
  const NodeId scan = graph.add_source(std::move(source), span);
  graph.add_change({.source = graph.source_of(scan), .rows = rows, .lines = std::move(lines)});
  return whole_node(graph, scan);
}

}  // namespace

Lines::Lines(std::string_view script) {
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (script[i] == '\n') line_ends_.push_back(i);
  }
}

std::uint32_t Lines::of(Span span) const {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(line_ends_, span.begin) - line_ends_.begin() +
                                    1);
}

InsertedRows::InsertedRows(const Graph& graph, const Relation& stream)
    : graph_(graph),
      stream_(stream),
      source_index_(graph.source_of(stream.node)),
      source_(graph.sources()[source_index_]) {
  for (const plan::SourceColumn& column : source_.columns) history_.push_back(make_column(column.field.type));
}

plan::Change InsertedRows::insert(const ast::Insert& statement, const ast::Values& values,
                                  const ExprPtr& time, const Lines& lines) {
  const std::vector<std::size_t> targets = target_columns(statement.columns);
  for (const ast::ValuesRow& row : values.rows) check_width(row, targets.size());
  Batch rows = {values.rows.size(), std::vector<ColumnPtr>(source_.columns.size())};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto column = make_column(source_.columns[targets[i]].field.type);
    for (const ast::ValuesRow& row : values.rows)
      append_value(*column, Binder().bind(*row.values[i]), row.values[i]->span);
    rows.columns[targets[i]] = column;
  }
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    if (!rows.columns[i]) rows.columns[i] = default_values(i, rows.rows, time);
  }
  compute_columns(rows, values);
  remember(rows);
  return {.source = source_index_, .rows = std::move(rows), .lines = lines_of(values, lines)};
}

plan::Change InsertedRows::remove(const ast::Delete& statement, const ExprPtr& time, const Lines& lines) {
  const Batch all = {is_current_.size(), {history_.begin(), history_.end()}};
  const ExprPtr condition = statement.where ? binder_for(graph_, stream_).bind_condition(*statement.where)
                                            : expr::boolean_constant(true);
  std::vector<expr::RowError> errors;
  const ColumnPtr passes = expr::evaluate(*condition, all, errors);
  for (const expr::RowError& error : errors) {
    if (is_current_[error.row]) fail(statement.where->span, error.message);
  }
  std::vector<std::uint32_t> removed;
  for (const std::uint32_t row : true_rows(*passes)) {
    if (is_current_[row]) removed.push_back(row);
    is_current_[row] = false;
  }
  Batch rows = take(all, removed);
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    if (graph_.is_insert_time({{source_index_, i}})) rows.columns[i] = default_values(i, rows.rows, time);
  }
  return {.source = source_index_,
          .rows = std::move(rows),
          .lines = std::vector(removed.size(), lines.of(statement.span)),
          .deletes = true};
}

std::vector<std::size_t> InsertedRows::target_columns(const std::vector<ast::Name>& names) const {
  std::vector<std::size_t> targets;
  for (const ast::Name& name : names) {
    const Symbol* symbol = find_symbol(stream_.symbols, "", name);
    if (symbol == nullptr) fail_no_column(stream_.symbols, stream_.name, name);
    const std::size_t column = symbol->value->column;
    if (source_.columns[column].from == From::expression) {
      fail(name.span, fmt::format("{} is computed, so it takes no value.", in_quotes(name.text)));
    }
    if (std::ranges::find(targets, column) != targets.end()) {
      fail(name.span, fmt::format("{} is named twice.", in_quotes(name.text)));
    }
    targets.push_back(column);
  }
  if (!names.empty()) return targets;
  for (const Symbol& symbol : visible(stream_.symbols)) {
    if (source_.columns[symbol.value->column].from == From::record) targets.push_back(symbol.value->column);
  }
  return targets;
}

ColumnPtr InsertedRows::default_values(std::size_t column, std::size_t rows, const ExprPtr& time) const {
  const Type& type = source_.columns[column].field.type;
  if (!graph_.is_insert_time({{source_index_, column}})) return null_column(type, rows);
  const ColumnPtr one = constant_value(*expr::cast(time, type), {});
  return take(*one, std::vector<std::uint32_t>(rows, 0));
}

void InsertedRows::compute_columns(Batch& rows, const ast::Values& values) const {
  for (std::size_t i = 0; i < source_.columns.size(); ++i) {
    const plan::SourceColumn& column = source_.columns[i];
    if (column.from != From::expression) continue;
    std::vector<expr::RowError> errors;
    rows.columns[i] = expr::evaluate(*column.expression, rows, errors);
    if (errors.empty()) continue;
    fail(values.rows[errors.front().row].span,
         fmt::format("{} can't be computed for this row: {}", in_quotes(column.field.name),
                     errors.front().message));
  }
}

void InsertedRows::remember(const Batch& rows) {
  for (std::size_t i = 0; i < history_.size(); ++i) history_[i]->append_rows(*rows.columns[i], 0, rows.rows);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const std::size_t position = is_current_.size();
    // A row with no primary key is a bad row, which no join keeps.
    is_current_.push_back(std::ranges::none_of(
        source_.primary_key, [&](std::size_t part) { return rows.columns[part]->is_null(row); }));
    if (source_.primary_key.empty()) continue;
    Buffer<char> key;
    for (const std::size_t part : source_.primary_key) append_key_bytes(*rows.columns[part], row, key);
    const auto [entry, is_new] = row_of_key_.try_emplace(std::string(key.data(), key.size()), position);
    if (!is_new) is_current_[std::exchange(entry->second, position)] = false;
  }
}

Relation bind_values(Graph& graph, const ast::Values& values, const Lines& lines, Span span) {
  const std::size_t width = values.rows.front().values.size();
  for (const ast::ValuesRow& row : values.rows) check_width(row, width);
  Batch rows = {.rows = values.rows.size()};
  for (std::size_t i = 0; i < width; ++i) {
    std::vector<ExprPtr> cells;
    Type type;
    for (const ast::ValuesRow& row : values.rows) {
      const ExprPtr& cell = cells.emplace_back(Binder().bind(*row.values[i]));
      const std::optional<Type> common = expr::common_type(type, cell->type);
      if (!common) {
        fail(row.values[i]->span, fmt::format("This is {}, but the values above it are {}. Use CAST.",
                                              printable(cell->type.name()), printable(type.name())));
      }
      type = *common;
    }
    const auto column = make_column(type);
    for (std::size_t row = 0; row < rows.rows; ++row)
      append_value(*column, cells[row], values.rows[row].values[i]->span);
    rows.columns.push_back(column);
  }
  return add_stored_rows(graph, rows, lines_of(values, lines), span);
}

Relation one_row(Graph& graph, const Lines& lines, Span span) {
  return {
      .node =
          add_stored_rows(graph, {1, {expr::boolean_constant(true)->value}}, {lines.of(span)}, span).node};
}

}  // namespace tenon::sql
