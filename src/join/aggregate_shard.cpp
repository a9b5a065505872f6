#include "join/aggregate_shard.h"

#include <algorithm>

#include "base/limits.h"

namespace tenon::join {
namespace {

std::vector<FoldTape> tapes_for(const AggregateRules& rules) {
  std::vector<FoldTape> tapes;
  for (const std::vector<Measure>& measures : rules.measures) tapes.emplace_back(measures, rules.slices);
  return tapes;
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
    const auto pass_at = [&](std::size_t at) {
      return rows.subspan(at, std::min(rows_per_pass, count - at));
    };
    for (std::size_t at = 0; at < count; at += rows_per_pass) hold_all(pass_at(at), rows.subspan(at));
    for (std::size_t at = 0; at < count; at += rows_per_pass) answer_all(pass_at(at), deliver);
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
  place.links = walk(place, chain).size();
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

std::span<AggregateShard::Link*> AggregateShard::walk(Place place, Chain& chain) {
  if (place.links == 0) return {};
  Position position = place.index;
  for (std::size_t count = 1;; ++count) {
    Link* link = chain[count - 1] = &links_[position];
    if (!link->has_predecessor(position - links_.first())) return {chain.data(), count};
    position -= link->distance;
  }
}

[[gnu::noinline]] void AggregateShard::move_to_series(Key key, Place& place) {
  const LongKeys::Number number = long_keys_.add(key);
  Chain chain;
  const std::span links = walk(place, chain);
  for (std::size_t i = links.size(); i-- > 0;) {
    Link& link = *links[i];
    long_keys_.insert(number, link.branch, link.entry());
    link.status = Link::moved;
    link.is_newest = false;
  }
  place = {number, in_series};
}

bool AggregateShard::is_full() const { return std::ranges::any_of(tapes_, &FoldTape::is_full); }

void AggregateShard::flush(DeliverAggregates deliver) {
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
