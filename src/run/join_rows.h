#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "data/row_store.h"
#include "join/kernel.h"
#include "run/keyed_input.h"
#include "run/window_columns.h"

namespace tenon::run {

/// The payloads of a join: keeps the columns that are needed of each side's rows, and makes result batches
/// and the verdicts of the rest of ON from the kernel's row ids.
class JoinRows {
 public:
  JoinRows(const plan::Join& join, const Context& context);

  /// The slots of a side that are kept.
  const Needs& kept(join::Side side) const { return sides_[side].kept; }
  /// Where the side's columns start in the output.
  std::size_t first_column(join::Side side) const { return sides_[side].first_column; }
  const std::optional<WindowColumns>& window_columns(join::Side side) const { return sides_[side].windows; }

  /// On any thread.
  RowStore::Segment prepare(join::Side side, const KeyedRows& rows) const;
  /// Returns the rows' ids, in ascending order.
  Buffer<join::RowId> keep(join::Side side, RowStore::Segment segment) {
    return sides_[side].store.keep(std::move(segment));
  }

  /// All that it keeps of these rows, in so many slots. It leaves out all columns if there is no row.
  Batch payloads(join::Side side, std::span<const join::RowId> rows) const;
  std::size_t payload_slots(join::Side side) const { return sides_[side].time_stamps_slot() + 1; }
  /// Returns the rows' new ids.
  Buffer<join::RowId> keep_payloads(join::Side side, Batch payloads);

  /// A function that makes the batch, on any thread and at any later time.
  std::function<Batch()> defer(join::Results results) const;
  void test(std::span<const join::RowId> left_rows, std::span<const join::RowId> right_rows,
            std::uint8_t* holds) const;

  /// Their origins and records, and which are deletes.
  Batch places(join::Side side, std::span<const join::RowId> rows) const;
  /// The results so far that were deletes.
  std::uint64_t deletes_made() const { return deletes_made_; }

  /// Frees what came before the oldest rows of the kernel, which has been flushed, if it is time to.
  void trim(join::Kernel& kernel);
  bool wants_collection() const;
  /// Frees the rows that the kernel, which has been flushed, no longer holds.
  void collect(join::Kernel& kernel, ParallelFor parallel_for);
  std::size_t allocated_bytes() const;

 private:
  struct SideRows {
    SideRows(const plan::Join& join, const Context& context, join::Side side, const Needs& tested);

    /// A kept batch has the input's slots, and then the stamps of the join's time.
    std::size_t time_stamps_slot() const { return kept.slots().count(); }

    std::size_t first_column;
    Needs kept;
    std::vector<std::size_t> output_slots;
    std::vector<std::size_t> tested_slots;
    std::optional<WindowColumns> windows;
    RowStore store;
  };

  using Views = std::array<RowStore::View, 2>;

  RowStore::Segment segment_of(join::Side side, Batch payloads) const;
  Views views() const { return {sides_[join::left].store.view(), sides_[join::right].store.view()}; }
  Batch make_batch(const Views& views, const join::Results& results) const;
  void place(join::Side side, const Batch& gathered, const Needs& needs, Batch& out) const;

  const plan::Join& join_;
  Context context_;
  Needs tested_;
  std::array<SideRows, 2> sides_;
  mutable std::atomic<std::uint64_t> deletes_made_ = 0;
};

/// Whether a later step wants the left side's updates and deletes. The kernel must then answer as for a LEFT
/// join, and a result that the join's own type does not have becomes a delete.
bool passes_changes(const Context& context);

}  // namespace tenon::run
