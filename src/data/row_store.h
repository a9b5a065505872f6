#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "data/gather.h"

namespace tenon {

/// The rows that a join keeps of one side. Each batch is kept as it came, as a segment, and a row is named by
/// its address. Address 0 is a row of NULLs. One thread at a time may use the store; any may use its views.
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
      Nulls nulls = Nulls::none;
    };

    std::shared_ptr<const Table> table_;
    std::size_t segments_ = 0;
    std::vector<ColumnView> columns_;
  };

  using VisitAddresses = FunctionRef<void(FunctionRef<void(RowAddress&)>)>;

  explicit RowStore(std::size_t columns);

  /// Returns the address of the batch's first row; the others follow it.
  RowAddress append(Batch batch);

  View view() const;

  /// Whether enough rows have come since the last collection to pay for the next.
  bool wants_collection() const;

  /// Frees the rows that are no longer needed. `visit` must give every address that is still held. The
  /// survivors of mostly dead segments are copied out, so that one quiet key does not pin its neighbours,
  /// and then `visit` is called again to change their addresses.
  void collect(VisitAddresses visit);

  std::size_t allocated_bytes() const { return bytes_; }

 private:
  void replace_table(std::size_t capacity);
  void move_survivors(const std::vector<bool>& is_sparse, VisitAddresses visit);

  std::shared_ptr<Table> table_;
  std::vector<std::uint32_t> free_segments_;
  std::size_t bytes_ = 0;
  std::size_t added_rows_ = 0;
  std::size_t added_bytes_ = 0;
  std::size_t surviving_rows_ = 0;
  std::size_t surviving_bytes_ = 0;
};

}  // namespace tenon
