#pragma once

#include <memory>
#include <span>
#include <vector>

#include "join/aggregate_rules.h"
#include "join/ledger.h"

namespace tenon::join {

class AggregateShard;

/// The aggregate join. It decides which rows each result sees, and writes the steps that add them up; the
/// front end owns the values and the accumulators.
///
/// A row has two names. Its RowId stands for its values, and is held while a result may see it. Its ticket
/// stands for whatever only its own result needs, and is given back with that result.
class AggregateJoin {
 public:
  /// The observer may be null.
  AggregateJoin(AggregateRules rules, std::size_t shards, Observer* observer);
  AggregateJoin(const AggregateJoin&) = delete;
  AggregateJoin& operator=(const AggregateJoin&) = delete;
  ~AggregateJoin();

  const AggregateRules& rules() const { return rules_; }
  std::size_t shards() const;

  /// `tickets` is null for a branch that gives no results. `on_late` gets the position of each late row.
  /// Between two calls of `advance`, the order of calls for different branches changes nothing.
  void add(std::size_t branch, const Arrivals& arrivals, const RowId* tickets,
           FunctionRef<void(std::size_t)> on_late);

  /// Gives the results that are due; behind a backlog it may save them up. Shards deliver at the same time.
  void advance(std::span<const InputState> inputs, ParallelFor parallel_for, DeliverAggregates deliver);

  /// No result to come is earlier, but for those of late rows.
  Time output_watermark() const { return output_watermark_; }

  /// Each of these gives all that is held, in the same order until the join changes. A key may come more than
  /// once. The handles may be changed.
  void visit_keys(FunctionRef<void(Key)> visit);
  void visit_rows(std::size_t branch, FunctionRef<void(RowId&)> visit);
  void visit_tickets(FunctionRef<void(RowId&)> visit);

  /// To restore a join, give a new one the `frontier()` and the counts, and the records in the order in which
  /// they were exported.
  void export_shard(std::size_t shard, FunctionRef<void(const AggregateRecord&)> visit);
  /// For a slice, returns the slot that the front end must fill, in the shard of the record's key.
  std::uint32_t import_record(const AggregateRecord& record);
  void import_frontier(std::span<const InputState> inputs) { frontier_.advance(inputs); }
  void import_counts(std::span<const Counts> counts);
  std::span<const InputState> frontier() const { return frontier_.inputs(); }

  /// For each branch.
  std::vector<Counts> counts() const;
  /// Rows, and slices of rows.
  std::size_t held_entries() const;
  std::size_t allocated_bytes() const;

 private:
  Time answerable_before() const;

  AggregateRules rules_;
  Frontier frontier_;
  /// Counts the arrivals, and the rows that see no other. The shards count the rest.
  Ledger ledger_;
  std::vector<AggregateShard> shards_;
  std::size_t saved_rows_ = 0;
  Time output_watermark_ = start_of_time;
};

}  // namespace tenon::join
