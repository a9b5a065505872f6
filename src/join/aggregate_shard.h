#pragma once

#include <array>
#include <vector>

#include "join/aggregate_rules.h"
#include "join/fifo.h"
#include "join/key_table.h"
#include "join/ledger.h"
#include "join/long_keys.h"
#include "join/time_sorter.h"

namespace tenon::join {

/// The keys of an aggregate join that fall in one range of the hash.
///
/// Rows wait in a sorter, and take their turns in time order. Most keys have few rows: those stand in one
/// queue for all keys, each linked to the one before it, and a result walks the links. A key that gets many
/// moves into a Series for each branch, and stays there until it dies.
class alignas(64) AggregateShard {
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

  void add(const Row& row) { waiting_.add(row); }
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
  std::size_t keys() const { return keys_.size(); }
  std::size_t entries() const {
    return waiting_.size() + alone_.size() + links_.size() + long_keys_.entries();
  }
  std::size_t allocated_bytes() const;

 private:
  /// A row of a key that has few.
  struct Link {
    Time time;
    Key key;
    RowId row;
    /// How far back in the queue the key's row before it stands; 0 if there was none.
    std::uint32_t distance;
    std::uint16_t branch;
    /// Whether the key dies with it.
    bool is_newest;
    enum Status : std::uint8_t { counted, unseen, moved } status;

    bool has_predecessor(std::uint64_t links_before) const {
      return distance - std::uint64_t{1} < links_before;
    }
    Series::Entry entry() const { return {time, row, 0, status == unseen ? 1U : 0U}; }
  };

  struct Place {
    /// The position of the key's newest link, or its number among the long keys.
    std::uint64_t index : 56;
    /// No fewer than the key has, or `in_series`.
    std::uint64_t links : 8;
  };

  /// A link that a result sees. The results of one pass are numbered as their scratch slots are.
  struct Sighting {
    Link* link;
    std::uint32_t result;

    Time time() const { return link->time; }
  };

  /// The rows that go through each pass together: their part of the table must stay in the nearest cache.
  static constexpr std::size_t rows_per_pass = FoldTape::scratch_slots;
  static constexpr std::size_t most_links = 12;
  static constexpr std::uint8_t in_series = 0xFF;
  using Position = Fifo<Link>::Position;
  using Chain = std::array<Link*, most_links + 1>;

  bool is_seen_by_others(std::size_t branch) const;
  /// `upcoming` starts with the rows.
  void hold_all(std::span<const Row> rows, std::span<const Row> upcoming);
  /// What would miss the cache is left for `finish_holding`.
  void hold(const Link& link);
  void finish_holding();
  /// Gives the key's links, the newest first.
  std::span<Link*> walk(Place place, Chain& chain);
  void move_to_series(Key key, Place& place);

  // These are in aggregate_answers.cpp.
  void answer_all(std::span<const Row> rows, DeliverAggregates deliver);
  void answer_alone(const Row& row);
  void answer_from_links(std::span<const Row* const> rows, std::span<const Place> places);
  /// Gives each result's links in time order.
  std::span<const Sighting> follow_chains(std::span<const Row* const> rows, std::span<const Place> places);
  void write_steps(std::size_t branch, std::span<const Row* const> rows, std::span<const Sighting> sightings);
  void answer_from_series(const Row& row, std::span<Series> branches);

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
  void release_links(Time start);
  void sweep_links(Time start);

  const AggregateRules& rules_;
  std::size_t number_;
  Ledger ledger_;
  std::vector<FoldTape> tapes_;
  Buffer<RowId> tickets_;
  Time watermark_ = start_of_time;

  TimeSorter<Row> waiting_;
  Buffer<Row> alone_;
  KeyTable<Place> keys_;

  Fifo<Link> links_;
  Time latest_link_ = start_of_time;
  bool has_disorder_ = false;
  Position next_sweep_ = 0;
  LongKeys long_keys_;

  /// For `finish_holding`: the links that are no longer their keys' newest, and the rows of long keys.
  Buffer<Position> succeeded_;
  Buffer<LongKeys::Number> pending_keys_;
  Buffer<Link> pending_rows_;
  /// Room for the passes that answer from links.
  std::array<Buffer<Sighting>, 2> sightings_;
};

}  // namespace tenon::join
