#include "join/aggregate_shard.h"

#include <algorithm>

#include "base/limits.h"

namespace tenon::join {
namespace {

/// The rows that go through each pass together: their part of the table must stay in the nearest cache.
constexpr std::size_t rows_per_pass = 128;

std::vector<FoldTape> tapes_for(const AggregateRules& rules) {
  std::vector<FoldTape> tapes;
  for (const std::vector<Measure>& measures : rules.measures) tapes.emplace_back(measures, rules.slices);
  return tapes;
}

template <class Item>
std::span<Item> pass_at(std::span<Item> items, std::size_t first) {
  return items.subspan(first, std::min(rows_per_pass, items.size() - first));
}

}  // namespace

// The loops that prefetch are flattened: g++ drops a call that does nothing else, unless it is inlined early.

AggregateShard::AggregateShard(const AggregateRules& rules, std::size_t number, Observer* observer)
    : rules_(rules),
      number_(number),
      ledger_(rules.branches(), observer),
      tapes_(tapes_for(rules)),
      // Rows that are folded lose their names, which an observer needs.
      long_keys_(rules, tapes_, rules.slices.size && observer == nullptr) {}

void AggregateShard::advance(Time limit, Time watermark, DeliverAggregates deliver) {
  watermark_ = watermark;
  for (const Row& row : std::exchange(alone_, {})) {
    answer_alone(row);
    if (tickets_.size() >= limits::chunk_rows) flush(deliver);
  }
  for (std::span<const Row> rows = waiting_.take_before(limit); !rows.empty();) {
    // Rows of one time see each other, so they go together.
    std::size_t count = std::min(rows.size(), rows_per_pass * 3 / 4);
    while (count < rows.size() && rows[count].time == rows[count - 1].time) ++count;
    release(std::min(watermark, rows[0].time));
    for (std::size_t at = 0; at < count; at += rows_per_pass)
      hold_all(pass_at(rows.first(count), at), rows.subspan(at));
    for (std::size_t at = 0; at < count; at += rows_per_pass)
      answer_all(pass_at(rows.first(count), at), deliver);
    if (is_full()) flush(deliver);
    rows = rows.subspan(count);
  }
  release(watermark);
  flush(deliver);
}

bool AggregateShard::is_seen_by_others(std::size_t branch) const {
  return branch != 0 || !rules_.single_sided || !tapes_[0].tracks().empty();
}

[[gnu::flatten]] void AggregateShard::hold_all(std::span<const Row> rows, std::span<const Row> upcoming) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + (2 * prefetch_distance) < upcoming.size())
      keys_.prefetch(upcoming[i + (2 * prefetch_distance)].key);
    const Row& row = rows[i];
    if (!is_seen_by_others(row.branch)) continue;
    hold({row.time, row.key, row.row, 0, static_cast<std::uint16_t>(row.branch), true,
          rules_.gives_results(row.branch) ? Link::counted : Link::unseen});
  }
  finish_holding();
}

void AggregateShard::hold(const Link& link) {
  Place& place = *keys_.insert(link.key).first;
  if (place.links == in_series) {
    pending_keys_.push_back(place.index);
    pending_rows_.push_back(link);
    return;
  }
  // Whether the key is new can't be predicted, so nothing branches on it.
  const Position position = links_.end();
  const Position distance = (position - place.index) * static_cast<Position>(place.links != 0);
  Link& added = links_.push(link);
  added.is_newest = true;
  added.distance = static_cast<std::uint32_t>(distance);
  __builtin_prefetch(&links_[position - distance]);
  succeeded_.push_back(position - distance);
  succeeded_.set_end(succeeded_.end() - static_cast<std::size_t>(distance == 0));
  place = {position, place.links + 1U};
  has_disorder_ |= link.time < latest_link_;
  latest_link_ = link.time;
  if (place.links <= most_links) [[likely]] {
    return;
  }
  Chain chain;
  place.links = walk(place, start_of_time, end_of_time, chain).size();
  if (place.links > most_links * 2 / 3) move_to_series(link.key, place);
}

void AggregateShard::finish_holding() {
  for (const Position position : succeeded_) links_[position].is_newest = false;
  succeeded_.clear();
  long_keys_.prefetch(pending_keys_);
  for (std::size_t i = 0; i < pending_keys_.size(); ++i) {
    long_keys_.insert(pending_keys_[i], pending_rows_[i].branch, pending_rows_[i].entry());
  }
  pending_keys_.clear();
  pending_rows_.clear();
}

inline std::span<AggregateShard::Link*> AggregateShard::walk(Place place, Time start, Time end,
                                                             Chain& chain) {
  std::size_t count = 0;
  if (place.links == 0) return {};
  for (Position position = place.index;; position -= links_[position].distance) {
    Link& link = links_[position];
    chain[count] = &link;
    count += link.time >= start && link.time <= end ? 1 : 0;
    if (!has_predecessor(position)) return {chain.data(), count};
  }
}

[[gnu::noinline]] void AggregateShard::move_to_series(Key key, Place& place) {
  const LongKeys::Number number = long_keys_.add(key);
  Chain chain;
  const std::span links = walk(place, start_of_time, end_of_time, chain);
  for (std::size_t i = links.size(); i-- > 0;) {
    Link& link = *links[i];
    long_keys_.insert(number, link.branch, link.entry());
    link.status = Link::moved;
    link.is_newest = false;
  }
  place = {number, in_series};
}

[[gnu::flatten]] void AggregateShard::answer_all(std::span<const Row> rows, DeliverAggregates deliver) {
  std::array<const Row*, rows_per_pass> asking;
  std::array<Place, rows_per_pass> places;
  std::size_t count = 0;
  for (const Row& row : rows) {
    asking[count] = &row;
    count += rules_.gives_results(row.branch) ? 1 : 0;
  }
  for (std::size_t i = 0; i < count; ++i) keys_.prefetch(asking[i]->key);
  for (std::size_t i = 0; i < count; ++i) {
    const Place* place = keys_.find(asking[i]->key);
    places[i] = place == nullptr ? Place{} : *place;
  }
  prefetch(std::span(places).first(count));

  for (std::size_t i = 0; i < count; ++i) {
    const Row& row = *asking[i];
    const bool is_long = places[i].links == in_series;
    const bool is_matched = is_long ? answer_from_series(row, long_keys_.series(places[i].index))
                                    : answer_from_links(row, places[i]);
    settle(row.branch, {.handle = row.row, .unseen = 1}, is_matched);
    tickets_.push_back(row.ticket);
    if (tickets_.size() >= limits::chunk_rows || (is_long && is_full())) flush(deliver);
  }
}

// All the chains are followed side by side, a link at a time, so that their cache misses overlap.
void AggregateShard::prefetch(std::span<const Place> places) {
  std::array<Position, rows_per_pass> positions;
  std::array<LongKeys::Number, rows_per_pass> long_keys;
  std::size_t chains = 0;
  std::size_t series = 0;
  for (const Place place : places) {
    positions[chains] = long_keys[series] = place.index;
    chains += place.links > 1 && place.links != in_series ? 1 : 0;
    series += place.links == in_series ? 1 : 0;
  }
  long_keys_.prefetch(std::span(long_keys).first(series));
  while (chains > 0) {
    for (const Position position : std::span(positions).first(chains)) __builtin_prefetch(&links_[position]);
    for (const Position position : std::span(positions).first(std::exchange(chains, 0))) {
      positions[chains] = position - links_[position].distance;
      chains += has_predecessor(position) ? 1 : 0;
    }
  }
}

void AggregateShard::answer_alone(const Row& row) {
  FoldTape& tape = tapes_[row.branch];
  const std::uint32_t number = tape.number(row.row);
  for (FoldTape::Track& track : tape.tracks())
    track.steps.push_back({FoldOp::add_row, FoldTape::scratch, number});
  end_answers();
  tickets_.push_back(row.ticket);
}

inline bool AggregateShard::answer_from_links(const Row& row, Place place) {
  Chain chain;
  const std::span links = walk(place, rules_.slices.range_start(row.time, rules_.length), row.time, chain);
  if (has_disorder_) {
    for (auto next = links.begin(); next != links.end(); ++next) {
      const auto is_later = [](const Link* a, const Link* b) { return a->time > b->time; };
      std::rotate(std::upper_bound(links.begin(), next, *next, is_later), next, next + 1);
    }
  }
  bool is_matched = false;
  for (std::size_t i = links.size(); i-- > 0;) {
    Link& link = *links[i];
    is_matched |= link.branch != row.branch;
    if (link.status == Link::unseen) {
      settle(link.branch, link.entry(), true);
      link.status = Link::counted;
    }
    FoldTape& tape = tapes_[link.branch];
    const std::uint32_t number = tape.number(link.row);
    for (FoldTape::Track& track : tape.tracks()) {
      const Time length = track.measure.length;
      if (length != rules_.length && link.time < rules_.slices.range_start(row.time, length)) continue;
      track.steps.push_back({FoldOp::add_row, FoldTape::scratch, number});
    }
  }
  end_answers();
  return is_matched;
}

inline void AggregateShard::end_answers() {
  for (FoldTape& tape : tapes_) {
    for (FoldTape::Track& track : tape.tracks())
      track.steps.push_back({FoldOp::answer_and_clear, FoldTape::scratch});
  }
}

bool AggregateShard::answer_from_series(const Row& row, std::span<Series> branches) {
  const Time start = rules_.slices.range_start(row.time, rules_.length);
  bool is_matched = false;
  for (std::size_t branch = 0; branch < tapes_.size(); ++branch) {
    Series& series = branches[branch];
    series.answer(row.time, watermark_, tapes_[branch]);
    if (branch == row.branch || !series.has_entry_within(start, row.time)) continue;
    is_matched = true;
    if (rules_.gives_results(branch)) continue;
    series.mark_seen(start, row.time, [&](const Series::Entry& entry) { settle(branch, entry, true); });
  }
  return is_matched;
}

inline void AggregateShard::settle(std::size_t branch, const Series::Entry& entry, bool is_matched) {
  if (ledger_.observer() != nullptr && !entry.is_partial()) [[unlikely]] {
    if (entry.unseen > 0)
      ledger_.settle(branch, entry.handle, is_matched ? Reason::matched : Reason::no_partner);
    return;
  }
  const std::uint32_t matched = is_matched ? entry.unseen : 0;
  ledger_[branch].matched += matched;
  ledger_[branch].unmatched += entry.unseen - matched;
}

bool AggregateShard::is_full() const { return std::ranges::any_of(tapes_, &FoldTape::is_full); }

[[gnu::noinline]] void AggregateShard::flush(DeliverAggregates deliver) {
  deliver({number_, tickets_, tapes_});
  tickets_.clear();
  for (FoldTape& tape : tapes_) tape.rewind();
}

// No row before the floor is still to have its turn.
void AggregateShard::release(Time floor) {
  const Time start = rules_.slices.range_start(floor, rules_.length);
  release_links(start);
  if (has_disorder_ && links_.end() >= next_sweep_) sweep_links(start);
  long_keys_.release(
      floor, [&](std::size_t branch, const Series::Entry& entry) { settle(branch, entry, false); },
      [&](Key key) { keys_.erase(key); });
}

[[gnu::flatten]] void AggregateShard::release_links(Time start) {
  std::array<Key, rows_per_pass> dead;
  auto position = links_.first();
  for (std::size_t count = dead.size(); count == dead.size();) {
    count = 0;
    for (; count < dead.size() && position < links_.end() && links_[position].time < start; ++position) {
      const Link& link = links_[position];
      if (link.status == Link::unseen) settle(link.branch, link.entry(), false);
      dead[count] = link.key;
      count += link.is_newest ? 1 : 0;
    }
    for (const Key key : std::span(dead).first(count)) keys_.prefetch(key);
    for (const Key key : std::span(dead).first(count)) keys_.erase(key);
  }
  links_.pop_before(position);
}

// Live rows join the queue as they come, so one that is far ahead would keep all behind it. When most are
// dead, the others queue again.
void AggregateShard::sweep_links(Time start) {
  std::size_t alive = 0;
  for (auto at = links_.first(); at < links_.end(); ++at) alive += links_[at].time >= start ? 1 : 0;
  if (2 * alive < links_.size()) {
    Buffer<Link> survivors;
    for (auto at = links_.first(); at < links_.end(); ++at) {
      Link& link = links_[at];
      if (link.time >= start && link.status != Link::moved) {
        survivors.push_back(link);
        link.status = Link::moved;
      }
    }
    release_links(end_of_time);
    for (const Link& link : survivors) hold(link);
    finish_holding();
  }
  next_sweep_ = links_.end() + links_.size() + 1;
}

void AggregateShard::visit_keys(FunctionRef<void(Key)> visit) {
  waiting_.for_each([&](const Row& row) { visit(row.key); });
  keys_.for_each([&](Key key, Place /*place*/) { visit(key); });
}

void AggregateShard::visit_rows(std::size_t branch, FunctionRef<void(RowId&)> visit) {
  const auto visit_own = [&](auto& holder) {
    if (holder.branch == branch) visit(holder.row);
  };
  waiting_.for_each(visit_own);
  std::ranges::for_each(alone_, visit_own);
  // The branches' links are mixed at random, so they are picked out without a jump.
  std::array<Link*, rows_per_pass> own;
  for (auto at = links_.first(); at < links_.end();) {
    std::size_t count = 0;
    for (; at < links_.end() && count < own.size(); ++at) {
      Link& link = links_[at];
      own[count] = &link;
      count += static_cast<std::size_t>(link.branch == branch) &
               static_cast<std::size_t>(link.status != Link::moved);
    }
    for (Link* link : std::span(own).first(count)) visit(link->row);
  }
  long_keys_.visit([&](Key /*key*/, std::size_t own_branch, std::span<Series::Entry> entries) {
    if (own_branch != branch) return;
    for (Series::Entry& entry : entries) {
      if (!entry.is_partial()) visit(entry.handle);
    }
  });
}

void AggregateShard::visit_tickets(FunctionRef<void(RowId&)> visit) {
  const auto visit_ticket = [&](Row& row) {
    if (rules_.gives_results(row.branch)) visit(row.ticket);
  };
  waiting_.for_each(visit_ticket);
  std::ranges::for_each(alone_, visit_ticket);
}

void AggregateShard::export_state(FunctionRef<void(const AggregateRecord&)> visit) {
  using enum AggregateRecord::Stage;
  const auto visit_held = [&](Key key, std::size_t branch, const Series::Entry& entry) {
    visit({entry.is_partial() ? slice : held, branch, key, entry.time, entry.handle, no_row, entry.rows(),
           entry.unseen});
  };
  for (auto at = links_.first(); at < links_.end(); ++at) {
    const Link& link = links_[at];
    if (link.status != Link::moved) visit_held(link.key, link.branch, link.entry());
  }
  long_keys_.visit([&](Key key, std::size_t branch, std::span<Series::Entry> entries) {
    for (const Series::Entry& entry : entries) visit_held(key, branch, entry);
  });
  waiting_.for_each(
      [&](const Row& row) { visit({waiting, row.branch, row.key, row.time, row.row, row.ticket}); });
  for (const Row& row : alone_) visit({alone, row.branch, row.key, row.time, row.row, row.ticket});
}

std::uint32_t AggregateShard::import_record(const AggregateRecord& record) {
  using enum AggregateRecord::Stage;
  const Row row{record.time, record.key, record.handle, record.ticket, record.branch};
  switch (record.stage) {
    case waiting: add(row); return 0;
    case alone: add_alone(row); return 0;
    case held:
      hold({row.time, row.key, row.row, 0, static_cast<std::uint16_t>(row.branch), true,
            record.unseen > 0 ? Link::unseen : Link::counted});
      finish_holding();
      return 0;
    case slice: break;
  }
  Place& place = *keys_.insert(record.key).first;
  if (place.links != in_series) move_to_series(record.key, place);
  const std::uint32_t slot = tapes_[record.branch].take_slot();
  long_keys_.insert(place.index, record.branch, {record.time, slot, record.rows, record.unseen});
  return slot;
}

std::size_t AggregateShard::allocated_bytes() const {
  std::size_t bytes = waiting_.allocated_bytes() + alone_.allocated_bytes() + keys_.allocated_bytes() +
                      links_.allocated_bytes() + long_keys_.allocated_bytes();
  for (const FoldTape& tape : tapes_) bytes += tape.allocated_bytes();
  return bytes;
}

}  // namespace tenon::join
