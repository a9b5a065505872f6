#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/row_store.h"
#include "expr/expr.h"

namespace tenon::run {

/// The values that an aggregate join keeps of one branch's rows, under names that the kernel holds.
///
/// A single value that fits a word is its own name, which saves a cache miss whenever a result reads it.
/// Others go in a RowStore.
class HeldValues {
 public:
  /// With `names_each_row`, no two rows get one name, even if they have no values or the same. So
  /// many `further_columns` follow those of the expressions.
  HeldValues(std::span<const expr::ExprPtr> expressions, bool names_each_row,
             std::size_t further_columns = 0);

  /// Returns the rows' names; none if they have no values. `held` gives the names that are still in use,
  /// should they have to change.
  Buffer<RowAddress> keep(Batch values, RowStore::VisitAddresses held);

  /// Reads the values as they are now, on any thread.
  class View {
   public:
    std::vector<ColumnPtr> gather(std::span<const RowAddress> rows) const;

   private:
    friend class HeldValues;
    std::optional<Type> word_type_;
    RowStore::View store_;
  };
  View view() const;

  std::size_t columns() const { return columns_; }
  void collect_if_due(RowStore::VisitAddresses held);
  std::size_t allocated_bytes() const { return store_.allocated_bytes(); }

 private:
  void move_to_store(RowStore::VisitAddresses held);

  bool names_each_row_;
  std::size_t columns_;
  /// The value's type, while values are their own names.
  std::optional<Type> word_type_;
  RowStore store_;
};

/// The addresses of rows that follow one another in a store.
Buffer<RowAddress> addresses_from(RowAddress first, std::size_t rows);

}  // namespace tenon::run
