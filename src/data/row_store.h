#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "data/gather.h"
#include "data/row_packing.h"

namespace tenon {

/// The rows that a step keeps. Each batch becomes a segment, and a row is named by its address. Address 0 is
/// a row of NULLs. One thread at a time may use the store; any may use its views, or call `prepare`.
class RowStore {
  struct Table;

 public:
  /// The rows that the store had at one moment. It keeps them alive, whatever the store does next.
  class View {
   public:
    /// A column that no segment has is left out.
    Batch gather(std::span<const RowAddress> rows) const;
    /// Only these columns.
    Batch gather(std::span<const RowAddress> rows, std::span<const std::size_t> columns) const;

   private:
    friend class RowStore;
    struct ColumnView {
      /// A row of NULLs of the column's type, or null if no segment has the column.
      const Column* sample = nullptr;
      const Column* const* parts = nullptr;
      bool has_nulls = false;
    };

    bool is_packed(RowAddress row) const;
    Batch gather_alike(std::span<const RowAddress> rows, std::span<const std::size_t> columns,
                       bool are_packed) const;
    Batch gather_mixed(std::span<const RowAddress> rows, std::span<const std::size_t> columns) const;
    Buffer<RowAddress> unpack(std::span<const RowAddress> rows, std::span<const std::size_t> columns,
                              bool has_null_row, Batch& out) const;

    std::shared_ptr<const Table> table_;
    std::size_t segments_ = 0;
    std::size_t bytes_read_ = 0;
    bool has_tight_rows_ = false;
    std::vector<ColumnView> columns_;
  };

  using VisitAddresses = FunctionRef<void(FunctionRef<void(RowAddress&)>)>;

  /// Those who hold the store's rows. Each has addresses of its own, so all can be visited at once.
  struct Holders {
    std::size_t count;
    FunctionRef<void(std::size_t holder, FunctionRef<void(RowAddress&)>)> visit;
    ParallelFor parallel_for;
    /// If this is exactly the number of the store's rows, as while a table is loaded, all count as held, and
    /// that saves a visit. Any other number says nothing: a ledger's is too low, or wraps, after a restore.
    std::size_t known_rows = 0;
  };

  struct Segment {
    /// The columns that are not packed.
    Batch batch;
    PackedRows packed;
    std::vector<bool> has_nulls;
  };

  /// Rows that will be fetched at random are worth packing. Columns that the packing lacks stay as they are,
  /// and then it must keep positions. While hardly any rows last, new ones are not packed: they are fetched
  /// from the cache, if at all. While the store is large they are packed tightly.
  explicit RowStore(std::size_t columns, std::shared_ptr<const RowPacking> packing = nullptr);

  Segment prepare(Batch batch) const;
  /// Returns the address of each row, in ascending order.
  Buffer<RowAddress> keep(Segment segment);
  /// For a store with no packing: returns the address of the batch's first row, which the others follow.
  RowAddress append(Batch batch) { return row_address(add(prepare(std::move(batch))), 0); }

  View view() const;

  /// Whether enough rows have come since the last collection to pay for the next.
  bool wants_collection() const;

  /// Frees the rows that are no longer needed. `visit` must give every address that is still held. The
  /// survivors of mostly dead segments are copied out, so that one quiet key does not pin its neighbours,
  /// and then `visit` is called twice more, the last time to change their addresses.
  void collect(VisitAddresses visit);
  void collect(const Holders& holders);

  /// Whether enough rows have come to pay for the next `trim`.
  bool wants_trim() const;

  /// Frees the segments that came before all of these rows, with no visit. Each holder names the row that it
  /// got first of those that it still holds, or 0. It must have got its rows in the order of their segments.
  /// Nothing is freed if a collection has moved one of them.
  void trim(std::span<const RowAddress> oldest_rows);

  std::size_t allocated_bytes() const { return bytes_; }

 private:
  /// How new rows are to be kept. Any thread reads it.
  struct NewRows {
    /// Collections and trims decide it.
    std::atomic<bool> are_packed = true;
    std::atomic<bool> are_tight = false;
  };

  Segment segment_of(Batch batch, bool packs) const;
  std::uint32_t add(Segment segment);
  void put(std::uint32_t part, Segment segment);
  void replace_table(std::size_t capacity);
  void drop(std::span<const std::uint32_t> segments);
  void decide_packing(std::size_t lasting_rows, std::size_t added_rows);
  std::vector<std::size_t> count_held(const Holders& holders) const;
  void move_survivors(std::span<const std::uint8_t> is_sparse, const Holders& holders);

  std::shared_ptr<const RowPacking> packing_;
  /// It stands apart so that the store can be moved.
  std::unique_ptr<NewRows> new_rows_ = std::make_unique<NewRows>();
  std::shared_ptr<Table> table_;
  std::vector<std::uint32_t> free_segments_;
  /// Those in use, in the order in which they came.
  std::vector<std::uint32_t> oldest_first_;
  /// For each segment, whether its rows were moved there, so that they are older than it is.
  std::vector<bool> has_moved_rows_;
  std::size_t bytes_read_ = 0;
  std::size_t tight_segments_ = 0;
  std::size_t bytes_ = 0;
  std::size_t rows_ = 0;
  std::size_t bytes_since_trim_ = 0;
  std::size_t rows_since_decision_ = 0;
  /// What the last collection left, and how many of those rows were held. A trim may lower them.
  std::size_t bytes_after_collection_ = 0;
  std::size_t rows_after_collection_ = 0;
  std::size_t surviving_rows_ = 0;
};

}  // namespace tenon
