#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/buffer.h"
#include "join/aggregate_rules.h"
#include "join/ledger.h"
#include "join/long_keys.h"
#include "join/short_keys.h"
#include "join/time_sorter.h"

namespace tenon::join {

/// The keys of an aggregate join that fall in one range of the hash.
///
/// Rows wait in a sorter, and take their turns in time order. Most keys have few rows, and a result walks
/// them in ShortKeys. A key whose chain gets long moves to LongKeys, and stays there until it dies.
class alignas(cache_line_bytes) AggregateShard {
 public:
  struct Row {
    Time time;
    Key key;
    RowId row;
    RowId ticket;
    std::size_t branch;
  };

  /// The rules outlive it.
  AggregateShard(const AggregateRules& rules, std::size_t number, Observer* observer);

  /// It is called for all shards on one thread, so it leaves the sorting to the shard's next turn.
  void add(const Row& row) {
    arrived_.push_back(row);
    prefetch_to_write(arrived_.end());
  }
  /// A row whose result sees itself alone. The caller has counted it.
  void add_alone(const Row& row) { alone_.push_back(row); }

  /// Gives the rows before `limit` their turns, and releases what no later row can see.
  void advance(Time limit, Time watermark, DeliverAggregates deliver);

  void visit_keys(FunctionRef<void(Key)> visit);
  void visit_rows(std::size_t branch, FunctionRef<void(RowId&)> visit);
  void visit_tickets(FunctionRef<void(RowId&)> visit);

  void export_state(FunctionRef<void(const AggregateRecord&)> visit);
  /// Returns the slot for a slice's accumulators.
  std::uint32_t import_record(const AggregateRecord& record);

  std::span<const Counts> counts() const { return ledger_.counts(); }
  std::size_t entries() const {
    return arrived_.size() + waiting_.size() + alone_.size() + short_keys_.size() + long_keys_.entries();
  }
  std::size_t allocated_bytes() const;

 private:
  using Link = ShortKeys::Link;

  /// A link that a result sees. The results of one pass are numbered as their scratch slots are.
  struct Sighting {
    Link* link;
    std::uint32_t result;

    Time time() const { return link->time; }
  };

  /// The rows that go through each pass together: what they touch must stay in the cache.
  static constexpr std::size_t rows_per_pass = FoldTape::scratch_slots;
  /// Up to here, walking a chain is cheaper than keeping a Series.
  static constexpr std::size_t most_links = 24;

  /// The rows of a pass, by where their keys are.
  struct Pass {
    Buffer<const Row*> short_rows;
    Buffer<const Row*> long_rows;
    Buffer<LongKeys::Number> long_keys;
  };

  template <class Visit>
  void for_each_waiting(Visit visit) {
    waiting_.for_each(visit);
    std::ranges::for_each(arrived_, visit);
  }

  /// The rows are in time order, and are all that are due of their times.
  void take_turns(std::span<const Row> rows, DeliverAggregates deliver);
  /// Fills `pass_`, without the first branch's rows or the others' if they are not wanted.
  void divide(std::span<const Row> rows, bool wants_first, bool wants_others);
  void hold_all(std::span<const Row> rows);
  /// With it go the other keys of its chain.
  void move_to_series(Key key);
  void import_held(const Row& row, bool is_unseen);

  // These are in aggregate_answers.cpp.
  void answer_all(std::span<const Row> rows, DeliverAggregates deliver);
  void answer_alone(const Row& row);
  void answer_from_links(std::span<const Row* const> rows, std::span<const Sighting> sightings);
  /// Gives each result's links in time order; or nothing, if it has had to move long chains to series.
  std::optional<std::span<const Sighting>> follow_chains(std::span<const Row* const> rows);
  void write_steps(std::size_t branch, std::span<const Row* const> rows, std::span<const Sighting> sightings);
  void answer_from_series(const Row& row, std::span<Series> branches);
  void add_result(const Row& row);

  void settle(std::size_t branch, const Series::Entry& entry, bool is_matched) {
    if (ledger_.observer() != nullptr && !entry.is_partial()) [[unlikely]] {
      if (entry.unseen > 0)
        ledger_.settle(branch, entry.handle, is_matched ? Reason::matched : Reason::no_partner);
      return;
    }
    const std::uint32_t matched = entry.unseen * static_cast<std::uint32_t>(is_matched);
    ledger_[branch].matched += matched;
    ledger_[branch].unmatched += entry.unseen - matched;
  }
  void flush(DeliverAggregates deliver);
  bool is_full() const;

  void release(Time floor);

  const AggregateRules& rules_;
  std::size_t number_;
  Ledger ledger_;
  std::vector<FoldTape> tapes_;
  /// The results that have not been delivered.
  Buffer<RowId> tickets_;
  Buffer<Key> keys_;
  Buffer<Time> times_;
  Time watermark_ = start_of_time;

  Buffer<Row> arrived_;
  TimeSorter<Row> waiting_;
  Buffer<Row> alone_;
  ShortKeys short_keys_;
  LongKeys long_keys_;

  /// Room for the passes.
  Buffer<Row> due_;
  Pass pass_;
  std::array<Buffer<Sighting>, 2> sightings_;
};

}  // namespace tenon::join
