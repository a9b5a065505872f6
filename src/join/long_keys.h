#pragma once

#include <span>
#include <vector>

#include "join/aggregate_rules.h"
#include "join/key_table.h"
#include "join/series.h"
#include "join/time_sorter.h"

namespace tenon::join {

/// The keys of one shard of an aggregate join that have many rows: a Series for each key and branch, and the
/// times at which they must be tidied.
class LongKeys {
 public:
  using Number = std::size_t;
  using VisitEntry = FunctionRef<void(std::size_t branch, const Series::Entry&)>;

  /// The rules and the tapes outlive it. `folds`: whether rows are folded into their slices.
  LongKeys(const AggregateRules& rules, std::span<FoldTape> tapes, bool folds)
      : rules_(rules), tapes_(tapes), folds_(folds) {}

  std::size_t size() const { return numbers_.size(); }
  KeyTable<Number>::Finder finder() { return numbers_.finder(); }

  /// A new key lives until the entries that it is now given have gone.
  Number find_or_add(Key key);
  void insert(Number key, std::size_t branch, const Series::Entry& entry);

  /// For each branch.
  std::span<Series> series(Number key) { return {series_.data() + (key * tapes_.size()), tapes_.size()}; }
  /// Brings these keys' series into the cache, all at once rather than one miss after another.
  void prefetch(std::span<const Number> keys);

  /// Drops and folds entries. No row before the floor is still to have its turn.
  void release(Time floor, VisitEntry on_drop);

  void visit(FunctionRef<void(Key, std::size_t branch, std::span<Series::Entry>)> visit);

  std::size_t entries() const { return entries_; }
  std::size_t allocated_bytes() const;

 private:
  struct Record {
    Key key = 0;
    /// It is tidied once the floor has passed this.
    Time due = end_of_time;
  };
  struct Reminder {
    Time time;
    Number key;
  };

  Time expiry(Time time) const { return shifted(rules_.slices.last_of(time), rules_.length); }
  void remind(Number key, Time due);
  /// Returns when it is due again, or `end_of_time` if it is empty.
  Time tidy(Number key, Time floor, VisitEntry on_drop);

  const AggregateRules& rules_;
  std::span<FoldTape> tapes_;
  bool folds_;
  KeyTable<Number> numbers_;
  std::vector<Record> records_;
  std::vector<Series> series_;
  Buffer<Number> free_numbers_;
  TimeSorter<Reminder> reminders_;
  std::size_t entries_ = 0;
};

}  // namespace tenon::join
