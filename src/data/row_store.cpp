#include "data/row_store.h"

#include <algorithm>
#include <numeric>

#include "base/limits.h"

namespace tenon {
namespace {

constexpr std::size_t smallest_table = 16;
constexpr std::size_t least_rows_between_collections = 4 * limits::chunk_rows;
constexpr std::size_t least_bytes_between_collections = std::size_t{1} << 20;

std::size_t bytes_of(const Batch& batch) {
  std::size_t bytes = sizeof(Batch) + (batch.columns.size() * sizeof(ColumnPtr));
  for (const ColumnPtr& column : batch.columns) bytes += column ? column->allocated_bytes() : 0;
  return bytes;
}

}  // namespace

// Views read a table while the store fills its empty places. Any other change is made to a copy.
struct RowStore::Table {
  struct ColumnParts {
    ColumnPtr null_row;
    /// Empty until a segment has the column.
    std::vector<const Column*> parts;
    bool has_nulls = false;
  };

  std::vector<std::shared_ptr<const Batch>> segments;
  std::vector<ColumnParts> columns;
};

Batch RowStore::View::gather(std::span<const RowAddress> rows) const {
  std::vector<std::size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  return gather(rows, all);
}

Batch RowStore::View::gather(std::span<const RowAddress> rows, std::span<const std::size_t> columns) const {
  Batch out{rows.size(), std::vector<ColumnPtr>(columns_.size())};
  const bool has_null_row = std::ranges::find(rows, RowAddress{0}) != rows.end();
  for (const std::size_t i : columns) {
    const ColumnView& column = columns_[i];
    if (column.sample == nullptr) continue;
    const Nulls nulls = column.nulls == Nulls::none && has_null_row ? Nulls::only_address_zero : column.nulls;
    out.columns[i] = tenon::gather(column.sample->type, {column.parts, segments_}, rows, nulls);
  }
  return out;
}

RowStore::RowStore(std::size_t columns) : table_(std::make_shared<Table>()) {
  table_->columns.resize(columns);
  table_->segments.resize(1);
  replace_table(smallest_table);
}

void RowStore::replace_table(std::size_t capacity) {
  table_ = std::make_shared<Table>(*table_);
  for (std::size_t segment = capacity; segment > table_->segments.size(); --segment) {
    free_segments_.push_back(static_cast<std::uint32_t>(segment - 1));
  }
  table_->segments.resize(capacity);
  for (Table::ColumnParts& column : table_->columns) {
    if (column.null_row) column.parts.resize(capacity);
  }
}

RowAddress RowStore::append(Batch batch) {
  if (free_segments_.empty()) replace_table(table_->segments.size() * 2);
  const std::uint32_t segment = free_segments_.back();
  free_segments_.pop_back();
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    const Column* values = batch.columns[i].get();
    Table::ColumnParts& column = table_->columns[i];
    if (values != nullptr && !column.null_row) {
      column.null_row = null_column(values->type, 1);
      column.parts.resize(table_->segments.size());
      column.parts[0] = column.null_row.get();
    }
    if (column.null_row) column.parts[segment] = values;
    column.has_nulls |= values == nullptr || values->may_have_nulls();
  }
  const std::size_t bytes = bytes_of(batch);
  bytes_ += bytes;
  added_bytes_ += bytes;
  added_rows_ += batch.rows;
  table_->segments[segment] = std::make_shared<const Batch>(std::move(batch));
  return row_address(segment, 0);
}

RowStore::View RowStore::view() const {
  View view;
  view.table_ = table_;
  view.segments_ = table_->segments.size();
  view.columns_.reserve(table_->columns.size());
  for (const Table::ColumnParts& column : table_->columns) {
    view.columns_.push_back(
        {column.null_row.get(), column.parts.data(), column.has_nulls ? Nulls::anywhere : Nulls::none});
  }
  return view;
}

bool RowStore::wants_collection() const {
  return added_rows_ >= std::max(surviving_rows_, least_rows_between_collections) ||
         added_bytes_ >= std::max(surviving_bytes_, least_bytes_between_collections);
}

void RowStore::collect(VisitAddresses visit) {
  const std::size_t segments = table_->segments.size();
  std::vector<std::size_t> held(segments);
  visit([&held](RowAddress& row) { ++held[part_of(row)]; });

  // A segment of a few rows costs more than its rows do, so those are merged too.
  constexpr std::size_t small_rows = 32;
  std::vector<bool> is_sparse(segments);
  std::size_t sparse_segments = 0;
  surviving_rows_ = 0;
  for (std::size_t i = 1; i < segments; ++i) {
    if (held[i] == 0) continue;
    surviving_rows_ += held[i];
    const std::size_t rows = table_->segments[i]->rows;
    is_sparse[i] = held[i] * 4 <= rows || rows < small_rows;
    sparse_segments += is_sparse[i] ? 1 : 0;
  }
  // A few are always on their way out, as the watermark passes through them.
  constexpr std::size_t tolerated_sparse_segments = 8;
  const bool moves = sparse_segments > tolerated_sparse_segments;
  std::vector<std::uint32_t> dead;
  for (std::uint32_t i = 1; i < segments; ++i) {
    if (table_->segments[i] && (held[i] == 0 || (moves && is_sparse[i]))) dead.push_back(i);
  }
  if (moves) move_survivors(is_sparse, visit);

  if (!dead.empty()) replace_table(table_->segments.size());
  for (const std::uint32_t segment : dead) {
    bytes_ -= bytes_of(*table_->segments[segment]);
    table_->segments[segment].reset();
    free_segments_.push_back(segment);
  }
  surviving_bytes_ = bytes_;
  added_rows_ = 0;
  added_bytes_ = 0;
}

void RowStore::move_survivors(const std::vector<bool>& is_sparse, VisitAddresses visit) {
  std::vector<RowAddress*> holders;
  visit([&](RowAddress& row) {
    if (is_sparse[part_of(row)]) holders.push_back(&row);
  });
  // A row may have several holders, and stays one row.
  std::ranges::sort(holders, {}, [](const RowAddress* row) { return *row; });
  const View before = view();
  Buffer<RowAddress> rows;
  for (std::size_t first = 0; first < holders.size();) {
    rows.clear();
    std::size_t end = first;
    for (; end < holders.size(); ++end) {
      if (!rows.empty() && rows.back() == *holders[end]) continue;
      if (rows.size() == limits::chunk_rows) break;
      rows.push_back(*holders[end]);
    }
    const RowAddress moved = append(before.gather(rows));
    for (std::size_t position = 0; first < end; ++first) {
      position += *holders[first] == rows[position] ? 0 : 1;
      *holders[first] = moved + position;
    }
  }
}

}  // namespace tenon
