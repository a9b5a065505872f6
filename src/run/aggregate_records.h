#pragma once

#include <span>
#include <vector>

#include "join/aggregate_join.h"
#include "run/aggregator.h"
#include "run/held_values.h"
#include "run/keyed_input.h"
#include "run/stateful.h"
#include "run/tickets.h"

namespace tenon::run {

/// One input of an aggregate join.
struct Branch {
  Aggregator aggregator;
  KeyedInput input;
  /// The aggregates' arguments in the rows that results may still see.
  HeldValues values;
};

/// Turns an aggregate join's records into batches that stand by themselves, and back.
class AggregateRecords {
 public:
  /// All of them outlive it. `needs` is what the tickets keep.
  AggregateRecords(join::AggregateJoin& kernel, std::span<Branch> branches, Tickets& tickets,
                   KeyDictionary& keys, const Needs& needs)
      : kernel_(kernel), branches_(branches), tickets_(tickets), keys_(keys), needs_(needs) {}

  void save(Saver& saver) const;
  /// `check_tickets` gets the columns of the results that are known already.
  void load(const Batch& batch, FunctionRef<void(const Batch&)> check_tickets, ParallelFor parallel_for);

 private:
  Batch make_batch(std::span<const join::AggregateRecord> records, const KeyDictionary::Speller& speller,
                   ColumnPtr slices) const;
  void load_values(const Batch& batch, std::span<join::AggregateRecord> records);
  void load_tickets(const Batch& batch, FunctionRef<void(const Batch&)> check,
                    std::span<join::AggregateRecord> records);
  bool has_ticket(const join::AggregateRecord& record) const;

  join::AggregateJoin& kernel_;
  std::span<Branch> branches_;
  Tickets& tickets_;
  KeyDictionary& keys_;
  const Needs& needs_;
};

}  // namespace tenon::run
