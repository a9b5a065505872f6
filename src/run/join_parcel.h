#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/row_store.h"
#include "run/keyed_input.h"

namespace tenon::run {

/// A batch on its way to the kernel.
struct JoinParcel : KeyedRows {
  join::Side side = join::left;
  /// Only for a table whose primary key is not the join's key.
  KeyWords primary_keys;
  /// Left for later where stamps may be added when the rows arrive.
  std::optional<RowStore::Segment> segment;
  Buffer<join::RowId> ids;

  join::Arrivals with_ids() const {
    join::Arrivals rows = arrivals();
    rows.rows = ids.data();
    rows.primary_keys = primary_keys.words.data();
    return rows;
  }
  std::size_t position_of(join::RowId id) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(ids, id) - ids.begin());
  }
  const std::int64_t* turns() const {
    const ColumnPtr& turns = batch.columns[Slots::of(batch).turn()];
    return turns ? turns->values<std::int64_t>() : nullptr;
  }

  /// A delete of a left row goes through in its turn, as a row that can match nothing and is never late.
  /// Returns how many there are.
  std::size_t bar_deletes();
  /// A right delete's time in the join's column is mostly NULL, or that of the row that it removes. It then
  /// stands at the greatest time so far, which this keeps up.
  void date_deletes(Time& greatest);
};

/// One row among several parcels.
struct JoinTurn {
  std::int64_t rank;
  std::uint32_t batch;
  std::uint32_t row;
};

/// The rows of parcels that have turns, in the order in which they were read. On a tie the left goes first.
std::vector<JoinTurn> reading_order(std::span<const std::unique_ptr<JoinParcel>> parcels);

}  // namespace tenon::run
