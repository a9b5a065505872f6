#include "join/aggregate_join.h"

#include "base/limits.h"
#include "join/aggregate_shard.h"

namespace tenon::join {

AggregateJoin::AggregateJoin(AggregateRules rules, std::size_t shards, Observer* observer)
    : rules_(std::move(rules)), frontier_(rules_.branches()), ledger_(rules_.branches(), observer) {
  shards_.reserve(shards);
  for (std::size_t shard = 0; shard < shards; ++shard) shards_.emplace_back(rules_, shard, observer);
}

AggregateJoin::~AggregateJoin() = default;

std::size_t AggregateJoin::shards() const { return shards_.size(); }

void AggregateJoin::add(std::size_t branch, const Arrivals& arrivals, const RowId* tickets,
                        FunctionRef<void(std::size_t)> on_late) {
  ledger_.count_arrivals(branch, arrivals.size);
  saved_rows_ += arrivals.size;
  const Time watermark = frontier_.watermark();
  const std::size_t shards = shards_.size();
  for (std::size_t i = 0; i < arrivals.size; ++i) {
    const AggregateShard::Row row{arrivals.times[i], arrivals.keys[i],
                                  arrivals.rows == nullptr ? no_row : arrivals.rows[i],
                                  tickets == nullptr ? no_row : tickets[i], branch};
    AggregateShard& shard = shards_[shard_of(row.key, shards)];
    const std::uint8_t flags = arrivals.flag(i);
    const bool is_late = (flags & null_time) == 0 && row.time < arrivals.stamp(i, watermark);
    if (flags == 0 && !is_late) [[likely]] {
      shard.add(row);
      continue;
    }
    ledger_.settle(branch, row.row, is_late ? Reason::late : reason_for(flags));
    if (is_late) on_late(i);
    if (rules_.gives_results(branch) && (!is_late || rules_.on_late == OnLate::unmatched))
      shard.add_alone(row);
  }
}

// A row's turn comes when every branch has proved that it has nothing more for it, or is excused from that.
Time AggregateJoin::answerable_before() const {
  Time limit = end_of_time;
  for (const InputState& input : frontier_.inputs()) {
    if (rules_.wait == Wait::watermark || !input.caught_up) limit = std::min(limit, input.watermark);
  }
  return limit;
}

void AggregateJoin::advance(std::span<const InputState> inputs, ParallelFor parallel_for,
                            DeliverAggregates deliver) {
  frontier_.advance(inputs);
  if (!frontier_.is_urgent() && saved_rows_ < limits::chunk_rows * shards_.size()) return;
  saved_rows_ = 0;
  output_watermark_ = frontier_.watermark();
  const Time limit = answerable_before();
  parallel_for(shards_.size(),
               [&](std::size_t shard) { shards_[shard].advance(limit, output_watermark_, deliver); });
}

void AggregateJoin::visit_keys(FunctionRef<void(Key)> visit) {
  for (AggregateShard& shard : shards_) shard.visit_keys(visit);
}

void AggregateJoin::visit_rows(std::size_t branch, FunctionRef<void(RowId&)> visit) {
  for (AggregateShard& shard : shards_) shard.visit_rows(branch, visit);
}

void AggregateJoin::visit_tickets(FunctionRef<void(RowId&)> visit) {
  for (AggregateShard& shard : shards_) shard.visit_tickets(visit);
}

void AggregateJoin::export_shard(std::size_t shard, FunctionRef<void(const AggregateRecord&)> visit) {
  shards_[shard].export_state(visit);
}

std::uint32_t AggregateJoin::import_record(const AggregateRecord& record) {
  // Results may have been saved up.
  if (record.stage == AggregateRecord::Stage::waiting)
    output_watermark_ = std::min(output_watermark_, record.time);
  return shards_[shard_of(record.key, shards_.size())].import_record(record);
}

void AggregateJoin::import_counts(std::span<const Counts> counts) {
  for (std::size_t branch = 0; branch < counts.size(); ++branch) ledger_[branch] += counts[branch];
}

std::vector<Counts> AggregateJoin::counts() const {
  std::vector<Counts> total(ledger_.counts().begin(), ledger_.counts().end());
  for (const AggregateShard& shard : shards_) {
    for (std::size_t branch = 0; branch < total.size(); ++branch) total[branch] += shard.counts()[branch];
  }
  return total;
}

std::size_t AggregateJoin::held_entries() const {
  std::size_t entries = 0;
  for (const AggregateShard& shard : shards_) entries += shard.entries();
  return entries;
}

std::size_t AggregateJoin::allocated_bytes() const {
  std::size_t bytes = 0;
  for (const AggregateShard& shard : shards_) bytes += shard.allocated_bytes();
  return bytes;
}

}  // namespace tenon::join
