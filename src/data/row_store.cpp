#include "data/row_store.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "base/limits.h"

namespace tenon {
namespace {

constexpr std::size_t smallest_table = 16;
constexpr std::size_t least_rows_between_collections = 16 * limits::chunk_rows;
constexpr std::size_t least_bytes_between_collections = std::size_t{3} << 19;
/// A few rows would save less than their own layout takes.
constexpr std::size_t least_tight_rows = 64;

std::size_t bytes_of(const RowStore::Segment& segment) {
  return sizeof(segment) + (segment.batch.columns.size() * sizeof(ColumnPtr)) +
         segment.packed.bytes.allocated_bytes() + (segment.packed.tight_cells.size() * sizeof(PackedCell)) +
         allocated_bytes(segment.batch);
}

/// The rows ascend, and the row is one of them. The standard search would mispredict every other step.
std::size_t place_among(std::span<const RowAddress> rows, RowAddress row) {
  std::size_t place = 0;
  for (std::size_t count = rows.size(); count > 1; count -= count / 2)
    place = rows[place + (count / 2)] <= row ? place + (count / 2) : place;
  return place;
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

  std::shared_ptr<const RowPacking> packing;
  std::vector<std::shared_ptr<const Segment>> segments;
  /// Each segment's packed bytes, if it has any. The second half of an address is then a place in those.
  std::vector<const char*> packed;
  std::vector<const PackedCell*> cells;
  std::vector<ColumnParts> columns;
};

Batch RowStore::View::gather(std::span<const RowAddress> rows) const {
  std::vector<std::size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  return gather(rows, all);
}

Batch RowStore::View::gather(std::span<const RowAddress> rows, std::span<const std::size_t> columns) const {
  if (columns.empty()) return {rows.size(), std::vector<ColumnPtr>(columns_.size())};
  if (!table_->packing) return gather_alike(rows, columns, false);
  // The row of NULLs is there in both forms.
  std::size_t packed = 0;
  std::size_t unpacked = 0;
  for (const RowAddress row : rows) {
    packed += row != 0 && is_packed(row) ? 1 : 0;
    unpacked += is_packed(row) ? 0 : 1;
  }
  return packed > 0 && unpacked > 0 ? gather_mixed(rows, columns)
                                    : gather_alike(rows, columns, unpacked == 0);
}

bool RowStore::View::is_packed(RowAddress row) const { return table_->packed[part_of(row)] != nullptr; }

Batch RowStore::View::gather_mixed(std::span<const RowAddress> rows,
                                   std::span<const std::size_t> columns) const {
  std::array<Buffer<RowAddress>, 2> alike;
  Buffer<RowAddress> places;
  for (const RowAddress row : rows) {
    const std::size_t form = is_packed(row) ? 1 : 0;
    places.push_back(row_address(form, alike[form].size()));
    alike[form].push_back(row);
  }
  return tenon::gather(
      std::array{gather_alike(alike[0], columns, false), gather_alike(alike[1], columns, true)}, places);
}

Batch RowStore::View::gather_alike(std::span<const RowAddress> rows, std::span<const std::size_t> columns,
                                   bool are_packed) const {
  Batch out{rows.size(), std::vector<ColumnPtr>(columns_.size())};
  const bool has_null_row = std::ranges::find(rows, RowAddress{0}) != rows.end();
  Buffer<RowAddress> positions;
  if (are_packed) {
    positions = unpack(rows, columns, has_null_row, out);
    rows = positions;
  }
  const std::optional<Buffer<RowRun>> runs = as_runs(rows);
  for (const std::size_t i : columns) {
    const ColumnView& column = columns_[i];
    if (column.sample == nullptr || out.columns[i]) continue;
    if (runs && !column.has_nulls) {
      out.columns[i] = tenon::gather(column.sample->type, {column.parts, segments_}, *runs);
      continue;
    }
    const Nulls nulls = column.has_nulls ? Nulls::anywhere
                        : has_null_row   ? Nulls::only_address_zero
                                         : Nulls::none;
    out.columns[i] = tenon::gather(column.sample->type, {column.parts, segments_}, rows, nulls);
  }
  return out;
}

// Returns the rows' addresses in the columns that are not packed, if any of those is wanted.
Buffer<RowAddress> RowStore::View::unpack(std::span<const RowAddress> rows,
                                          std::span<const std::size_t> columns, bool has_null_row,
                                          Batch& out) const {
  const RowPacking& packing = *table_->packing;
  std::vector<std::pair<std::size_t, Column*>> wanted;
  bool wants_positions = false;
  for (const std::size_t i : columns) {
    if (!packing.has(i)) {
      wants_positions |= columns_[i].sample != nullptr;
      continue;
    }
    auto column = make_column(packing.type(i));
    column->reserve(rows.size());
    wanted.emplace_back(i, column.get());
    out.columns[i] = std::move(column);
  }

  // The next tile's rows are asked for a few at a time, between the columns of this one, so that the
  // processor works while they come.
  constexpr std::size_t tile_rows = 64;
  const char* const* const bases = table_->packed.data();
  const std::size_t reach = bytes_read_ - 1;
  std::array<const char*, 2 * tile_rows> located;
  std::array<const PackedCell*, tile_rows> cells;
  std::size_t fetched = 0;
  const auto fetch_until = [&](std::size_t end) {
    for (end = std::min(end, rows.size()); fetched < end; ++fetched) {
      const char* row = located[fetched % located.size()] =
          bases[part_of(rows[fetched])] + row_of(rows[fetched]);
      for (std::size_t offset = 0; offset < reach; offset += cache_line_bytes)
        __builtin_prefetch(row + offset);
      __builtin_prefetch(row + reach);
    }
  };
  Buffer<RowAddress> positions;
  for (std::size_t first = 0; first < rows.size(); first += tile_rows) {
    fetch_until(first + tile_rows);
    const std::size_t count = std::min(tile_rows, rows.size() - first);
    for (std::size_t i = 0; has_tight_rows_ && i < count; ++i)
      cells[i] = table_->cells[part_of(rows[first + i])];
    const RowPacking::Located tile{{&located[first % located.size()], count},
                                   has_tight_rows_ ? cells.data() : nullptr};
    for (std::size_t done = 0; const auto& [i, column] : wanted) {
      fetch_until(first + tile_rows + (++done * tile_rows / wanted.size()));
      packing.unpack(tile, i, has_null_row || columns_[i].has_nulls, *column);
    }
    for (std::size_t i = 0; wants_positions && i < count; ++i) {
      positions.push_back(row_address(part_of(rows[first + i]), packing.position(tile, i)));
    }
  }
  return positions;
}

RowStore::RowStore(std::size_t columns, std::shared_ptr<const RowPacking> packing)
    : packing_(std::move(packing)), table_(std::make_shared<Table>(Table{packing_})) {
  table_->columns.resize(columns);
  table_->segments.emplace_back();
  replace_table(smallest_table);
  put(0, prepare({1, std::vector<ColumnPtr>(columns)}));
}

void RowStore::replace_table(std::size_t capacity) {
  table_ = std::make_shared<Table>(*table_);
  for (std::size_t segment = capacity; segment > table_->segments.size(); --segment) {
    free_segments_.push_back(static_cast<std::uint32_t>(segment - 1));
  }
  table_->segments.resize(capacity);
  table_->packed.resize(capacity);
  table_->cells.resize(capacity);
  has_moved_rows_.resize(capacity);
  for (Table::ColumnParts& column : table_->columns) {
    if (column.null_row) column.parts.resize(capacity);
  }
}

RowStore::Segment RowStore::prepare(Batch batch) const {
  const bool packs =
      packing_ && (new_rows_->are_packed.load(std::memory_order_relaxed) || packing_->lacks_column(batch));
  return segment_of(std::move(batch), packs);
}

RowStore::Segment RowStore::segment_of(Batch batch, bool packs) const {
  Segment segment{std::move(batch)};
  const bool is_tight =
      segment.batch.rows >= least_tight_rows && new_rows_->are_tight.load(std::memory_order_relaxed);
  if (packs)
    segment.packed =
        packing_->pack(segment.batch, is_tight ? RowPacking::Fit::tight : RowPacking::Fit::plain);
  for (ColumnPtr& column : segment.batch.columns) {
    const bool is_packed = packs && packing_->has(segment.has_nulls.size());
    segment.has_nulls.push_back(!column || column->may_have_nulls());
    if (is_packed) column.reset();
  }
  return segment;
}

Buffer<RowAddress> RowStore::keep(Segment segment) {
  Buffer<RowAddress> addresses(segment.batch.rows);
  const Buffer<std::uint32_t> starts = std::move(segment.packed.starts);
  const RowAddress first = row_address(add(std::move(segment)), 0);
  if (!starts.empty()) {
    std::ranges::transform(starts, addresses.begin(), [first](std::uint32_t start) { return first + start; });
  } else {
    std::iota(addresses.begin(), addresses.end(), first);
  }
  return addresses;
}

std::uint32_t RowStore::add(Segment segment) {
  if (free_segments_.empty()) replace_table(table_->segments.size() * 2);
  const std::uint32_t part = free_segments_.back();
  free_segments_.pop_back();
  for (std::size_t i = 0; i < segment.batch.columns.size(); ++i) {
    const Column* values = segment.batch.columns[i].get();
    Table::ColumnParts& column = table_->columns[i];
    if (values != nullptr && !column.null_row) {
      column.null_row = null_column(values->type, 1);
      column.parts.resize(table_->segments.size());
      column.parts[0] = column.null_row.get();
    }
    if (column.null_row) column.parts[part] = values;
    column.has_nulls |= segment.has_nulls[i];
  }
  const std::size_t bytes = bytes_of(segment);
  bytes_ += bytes;
  bytes_since_trim_ += bytes;
  rows_ += segment.batch.rows;
  rows_since_decision_ += segment.batch.rows;
  oldest_first_.push_back(part);
  has_moved_rows_[part] = false;
  // Other threads read it for each batch, so it is written only to change it.
  if (const bool is_large = bytes_ >= limits::tight_store_bytes;
      is_large != new_rows_->are_tight.load(std::memory_order_relaxed))
    new_rows_->are_tight.store(is_large, std::memory_order_relaxed);
  put(part, std::move(segment));
  return part;
}

void RowStore::put(std::uint32_t part, Segment segment) {
  bytes_read_ = std::max(bytes_read_, segment.packed.bytes_read);
  tight_segments_ += segment.packed.tight_cells.empty() ? 0 : 1;
  if (packing_) table_->cells[part] = packing_->cells_of(segment.packed);
  table_->packed[part] = segment.packed.bytes.data();
  table_->segments[part] = std::make_shared<const Segment>(std::move(segment));
}

RowStore::View RowStore::view() const {
  View view;
  view.table_ = table_;
  view.bytes_read_ = bytes_read_;
  view.has_tight_rows_ = tight_segments_ > 0;
  view.segments_ = table_->segments.size();
  view.columns_.reserve(table_->columns.size());
  for (const Table::ColumnParts& column : table_->columns) {
    view.columns_.push_back({column.null_row.get(), column.parts.data(), column.has_nulls});
  }
  return view;
}

bool RowStore::wants_collection() const {
  return rows_ - rows_after_collection_ >= std::max(surviving_rows_, least_rows_between_collections) ||
         bytes_ - bytes_after_collection_ >=
             std::max(bytes_after_collection_, least_bytes_between_collections);
}

// To free any segment is to copy the table.
bool RowStore::wants_trim() const {
  constexpr std::size_t bytes_to_pay_for_place = 1024;
  return bytes_since_trim_ >= std::max(bytes_ / 8, table_->segments.size() * bytes_to_pay_for_place);
}

void RowStore::trim(std::span<const RowAddress> oldest_rows) {
  bytes_since_trim_ = 0;
  auto end = oldest_first_.end();
  for (const RowAddress row : oldest_rows) {
    if (has_moved_rows_[part_of(row)]) return;
    end = std::find(oldest_first_.begin(), end, part_of(row));
  }
  drop(std::vector(oldest_first_.begin(), end));
  rows_after_collection_ = std::min(rows_after_collection_, rows_);
  surviving_rows_ = std::min(surviving_rows_, rows_);
  bytes_after_collection_ = std::min(bytes_after_collection_, bytes_);
  if (rows_since_decision_ >= least_rows_between_collections) decide_packing(rows_, rows_since_decision_);
}

void RowStore::decide_packing(std::size_t lasting_rows, std::size_t added_rows) {
  new_rows_->are_packed.store(lasting_rows * 8 >= added_rows, std::memory_order_relaxed);
  rows_since_decision_ = 0;
}

void RowStore::drop(std::span<const std::uint32_t> segments) {
  if (segments.empty()) return;
  replace_table(table_->segments.size());
  for (const std::uint32_t segment : segments) {
    bytes_ -= bytes_of(*table_->segments[segment]);
    rows_ -= table_->segments[segment]->batch.rows;
    tight_segments_ -= table_->segments[segment]->packed.tight_cells.empty() ? 0 : 1;
    table_->segments[segment].reset();
    free_segments_.push_back(segment);
  }
  std::erase_if(oldest_first_, [this](std::uint32_t segment) { return !table_->segments[segment]; });
}

std::vector<std::size_t> RowStore::count_held(const Holders& holders) const {
  std::vector<std::size_t> stored(table_->segments.size());
  for (std::size_t i = 1; i < stored.size(); ++i)
    stored[i] = table_->segments[i] ? table_->segments[i]->batch.rows : 0;
  if (std::reduce(stored.begin(), stored.end()) == holders.known_rows) return stored;

  std::vector<std::vector<std::size_t>> counts(holders.count);
  holders.parallel_for(holders.count, [&](std::size_t holder) {
    std::vector<std::size_t> own(table_->segments.size());
    holders.visit(holder, [&own](const RowAddress& row) { ++own[part_of(row)]; });
    counts[holder] = std::move(own);
  });
  std::vector<std::size_t> total = std::move(counts.front());
  for (const std::vector<std::size_t>& own : std::span(counts).subspan(1))
    std::ranges::transform(total, own, total.begin(), std::plus());
  return total;
}

void RowStore::collect(VisitAddresses visit) {
  collect(
      {1, [visit](std::size_t /*holder*/, FunctionRef<void(RowAddress&)> each) { visit(each); }, one_by_one});
}

void RowStore::collect(const Holders& holders) {
  const std::size_t segments = table_->segments.size();
  const std::vector<std::size_t> held = count_held(holders);

  // A segment of a few rows costs more than its rows do, so those are merged too.
  constexpr std::size_t small_rows = 32;
  std::vector<std::uint8_t> is_sparse(segments);
  std::size_t sparse_segments = 0;
  surviving_rows_ = 0;
  for (std::size_t i = 1; i < segments; ++i) {
    if (held[i] == 0) continue;
    surviving_rows_ += held[i];
    const std::size_t rows = table_->segments[i]->batch.rows;
    is_sparse[i] = held[i] * 4 <= rows || rows < small_rows ? 1 : 0;
    sparse_segments += is_sparse[i];
  }
  const std::size_t added_rows = rows_ - rows_after_collection_;
  // Some are always on their way out, as the watermark passes through them, and a move costs two passes.
  constexpr std::size_t tolerated_sparse_segments = 24;
  const bool moves = sparse_segments > tolerated_sparse_segments;
  std::vector<std::uint32_t> dead;
  for (std::uint32_t i = 1; i < segments; ++i) {
    if (table_->segments[i] && (held[i] == 0 || (moves && is_sparse[i] != 0))) dead.push_back(i);
  }
  if (moves) move_survivors(is_sparse, holders);

  drop(dead);
  // After the move, whose rows are not new ones.
  decide_packing(surviving_rows_, added_rows);
  bytes_after_collection_ = bytes_;
  rows_after_collection_ = rows_;
}

void RowStore::move_survivors(std::span<const std::uint8_t> is_sparse, const Holders& holders) {
  std::vector<Buffer<RowAddress>> survivors(holders.count);
  holders.parallel_for(holders.count, [&](std::size_t holder) {
    Buffer<RowAddress> own;
    holders.visit(holder, [&](const RowAddress& row) {
      if (is_sparse[part_of(row)] != 0) own.push_back(row);
    });
    survivors[holder] = std::move(own);
  });
  Buffer<RowAddress> rows = std::move(survivors.front());
  for (const Buffer<RowAddress>& own : std::span(survivors).subspan(1)) rows.append(own);
  // A row may have several holders, and stays one row.
  std::ranges::sort(rows);
  rows.set_end(std::unique(rows.begin(), rows.end()));

  const View before = view();
  Buffer<RowAddress> moved;
  for (std::size_t first = 0; first < rows.size(); first += limits::chunk_rows) {
    const std::size_t count = std::min(limits::chunk_rows, rows.size() - first);
    moved.append(keep(segment_of(before.gather(std::span(rows).subspan(first, count)), packing_ != nullptr)));
    has_moved_rows_[part_of(moved.back())] = true;
  }
  holders.parallel_for(holders.count, [&](std::size_t holder) {
    holders.visit(holder, [&](RowAddress& row) {
      if (is_sparse[part_of(row)] != 0) row = moved[place_among(rows, row)];
    });
  });
}

}  // namespace tenon
