#include "join/aggregate_shard.h"

#include <algorithm>

#include "base/limits.h"

namespace tenon::join {
namespace {

/// The rows that go through each pass together: their part of the table must stay in the nearest cache.
constexpr std::size_t rows_per_pass = 128;

}  // namespace

AggregateShard::AggregateShard(const AggregateRules& rules, std::size_t number, Observer* observer)
    : rules_(rules),
      number_(number),
      ledger_(rules.branches(), observer),
      folds_(rules.slices.size && observer == nullptr) {
  for (const std::vector<Measure>& measures : rules.measures) tapes_.emplace_back(measures, rules.slices);
}

void AggregateShard::advance(Time limit, Time watermark, DeliverAggregates deliver) {
  watermark_ = watermark;
  for (const Row& row : std::exchange(alone_, {})) {
    answer_alone(row);
    if (tickets_.size() >= limits::chunk_rows) flush(deliver);
  }
  for (std::span<const Row> rows = waiting_.take_before(limit); !rows.empty();) {
    // Rows of one time see each other, so they go together.
    std::size_t count = std::min(rows.size(), rows_per_pass);
    while (count < rows.size() && rows[count].time == rows[count - 1].time) ++count;
    for (const Row& next : rows.subspan(count, std::min(rows.size() - count, rows_per_pass))) {
      keys_.prefetch(next.key);
    }
    release(std::min(watermark, rows[0].time));
    take_turns(rows.first(count), deliver);
    if (is_full()) flush(deliver);
    rows = rows.subspan(count);
  }
  release(watermark);
  flush(deliver);
}

bool AggregateShard::is_seen_by_others(std::size_t branch) const {
  return branch != 0 || !rules_.single_sided || !tapes_[0].tracks().empty();
}

void AggregateShard::take_turns(std::span<const Row> rows, DeliverAggregates deliver) {
  for (const Row& row : rows) {
    if (!is_seen_by_others(row.branch)) continue;
    hold({row.time, row.key, row.row, 0, static_cast<std::uint16_t>(row.branch), true,
          rules_.gives_results(row.branch) ? Link::counted : Link::unseen});
  }
  Chain chain;
  for (const Row& row : rows) {
    if (!rules_.gives_results(row.branch)) continue;
    const Place* place = keys_.find(row.key);
    const bool is_long = place != nullptr && place->links == in_series;
    bool is_matched = false;
    if (is_long) {
      is_matched = answer_from_series(row, long_keys_[place->index]);
    } else {
      const Time start = rules_.slices.range_start(row.time, rules_.length);
      is_matched = answer_from_links(
          row, place == nullptr ? std::span<Link*>() : walk(*place, start, row.time, chain));
    }
    settle(row.branch, {.handle = row.row, .unseen = 1}, is_matched);
    tickets_.push_back(row.ticket);
    if (tickets_.size() >= limits::chunk_rows || (is_long && is_full())) flush(deliver);
  }
}

inline void AggregateShard::hold(const Link& link) {
  Place& place = *keys_.insert(link.key).first;
  if (place.links == in_series) {
    insert(place.index, link.branch, {link.time, link.row, 0, link.status == Link::unseen ? 1U : 0U});
    return;
  }
  const auto position = links_.end();
  links_.push(link);
  // A new key is its own predecessor, which saves a branch that could not be predicted.
  const std::uint64_t previous = place.links == 0 ? position : place.index;
  links_[previous].is_newest = false;
  Link& added = links_[position];
  added.is_newest = true;
  added.distance = static_cast<std::uint32_t>(position - previous);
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

inline std::span<AggregateShard::Link*> AggregateShard::walk(Place place, Time start, Time end,
                                                             Chain& chain) {
  std::size_t count = 0;
  for (std::uint64_t position = place.index;;) {
    Link& link = links_[position];
    chain[count] = &link;
    count += link.time >= start && link.time <= end ? 1 : 0;
    if (link.distance - std::uint64_t{1} >= position - links_.first()) return {chain.data(), count};
    position -= link.distance;
  }
}

void AggregateShard::move_to_series(Key key, Place& place) {
  if (free_long_keys_.empty()) {
    free_long_keys_.push_back(long_keys_.size());
    long_keys_.emplace_back();
  }
  const std::size_t number = free_long_keys_.back();
  free_long_keys_.pop_back();
  long_keys_[number].key = key;
  long_keys_[number].branches.resize(rules_.branches());

  Chain chain;
  const std::span links =
      place.links == 0 ? std::span<Link*>() : walk(place, start_of_time, end_of_time, chain);
  for (std::size_t i = links.size(); i-- > 0;) {
    Link& link = *links[i];
    insert(number, link.branch, {link.time, link.row, 0, link.status == Link::unseen ? 1U : 0U});
    link.status = Link::moved;
    link.is_newest = false;
  }
  place = {number, in_series};
}

void AggregateShard::insert(std::size_t long_key, std::size_t branch, const Series::Entry& entry) {
  long_keys_[long_key].branches[branch].insert(entry, tapes_[branch]);
  ++series_entries_;
  remind(long_key, due_time(entry.time, entry.is_partial()));
}

Time AggregateShard::due_time(Time entry_time, bool is_partial) const {
  return folds_ && !is_partial ? entry_time : shifted(rules_.slices.last_of(entry_time), rules_.length);
}

void AggregateShard::remind(std::size_t long_key, Time due) {
  if (due >= long_keys_[long_key].due) return;
  long_keys_[long_key].due = due;
  reminders_.add({due, long_key});
}

void AggregateShard::answer_alone(const Row& row) {
  FoldTape& tape = tapes_[row.branch];
  const std::uint32_t number = tape.number(row.row);
  for (FoldTape::Track& track : tape.tracks())
    track.steps.push_back({FoldOp::add_row, FoldTape::scratch, number});
  end_answers();
  tickets_.push_back(row.ticket);
}

inline bool AggregateShard::answer_from_links(const Row& row, std::span<Link*> links) {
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
      link.status = Link::counted;
      settle(link.branch, {.handle = link.row, .unseen = 1}, true);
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

bool AggregateShard::answer_from_series(const Row& row, LongKey& key) {
  const Time start = rules_.slices.range_start(row.time, rules_.length);
  bool is_matched = false;
  for (std::size_t branch = 0; branch < tapes_.size(); ++branch) {
    Series& series = key.branches[branch];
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
  for (const Reminder& reminder : reminders_.take_before(floor)) {
    if (long_keys_[reminder.long_key].due == reminder.time) tidy(reminder.long_key, floor);
  }
}

void AggregateShard::release_links(Time start) {
  std::array<Key, rows_per_pass> dead;
  auto position = links_.first();
  for (std::size_t count = dead.size(); count == dead.size();) {
    count = 0;
    for (; count < dead.size() && position < links_.end() && links_[position].time < start; ++position) {
      const Link& link = links_[position];
      if (link.status == Link::unseen) settle(link.branch, {.handle = link.row, .unseen = 1}, false);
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
  }
  next_sweep_ = links_.end() + links_.size() + 1;
}

void AggregateShard::tidy(std::size_t long_key, Time floor) {
  LongKey& key = long_keys_[long_key];
  const Time start = rules_.slices.range_start(floor, rules_.length);
  Time due = end_of_time;
  for (std::size_t branch = 0; branch < tapes_.size(); ++branch) {
    Series& series = key.branches[branch];
    if (series.empty()) continue;
    series_entries_ -= series.size();
    series.drop_before(start, tapes_[branch],
                       [&](const Series::Entry& entry) { settle(branch, entry, false); });
    if (series.empty()) continue;
    if (folds_) {
      series.fold_before(floor, tapes_[branch]);
      due = std::min(due, series.first_unfolded_time());
    }
    series_entries_ += series.size();
    due = std::min(due, due_time(series.entries()[0].time, true));
  }
  key.due = end_of_time;
  remind(long_key, due);
  if (due != end_of_time) return;
  keys_.erase(key.key);
  key = {};
  free_long_keys_.push_back(long_key);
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
  for (LongKey& key : long_keys_) {
    if (key.branches.empty()) continue;
    for (Series::Entry& entry : key.branches[branch].entries()) {
      if (!entry.is_partial()) visit(entry.handle);
    }
  }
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
  for (auto at = links_.first(); at < links_.end(); ++at) {
    const Link& link = links_[at];
    if (link.status == Link::moved) continue;
    visit(
        {held, link.branch, link.key, link.time, link.row, no_row, 1, link.status == Link::unseen ? 1U : 0U});
  }
  for (LongKey& key : long_keys_) {
    for (std::size_t branch = 0; branch < key.branches.size(); ++branch) {
      for (const Series::Entry& entry : key.branches[branch].entries()) {
        visit({entry.is_partial() ? slice : held, branch, key.key, entry.time, entry.handle, no_row,
               entry.rows(), entry.unseen});
      }
    }
  }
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
      return 0;
    case slice: break;
  }
  Place& place = *keys_.insert(record.key).first;
  if (place.links != in_series) move_to_series(record.key, place);
  const std::uint32_t slot = tapes_[record.branch].take_slot();
  insert(place.index, record.branch, {record.time, slot, record.rows, record.unseen});
  return slot;
}

std::size_t AggregateShard::allocated_bytes() const {
  // The vectors of the series are not walked: they are taken to be half full.
  const std::size_t long_keys = long_keys_.size() - free_long_keys_.size();
  std::size_t bytes =
      waiting_.allocated_bytes() + alone_.allocated_bytes() + keys_.allocated_bytes() +
      links_.allocated_bytes() + reminders_.allocated_bytes() + (long_keys_.capacity() * sizeof(LongKey)) +
      (2 * long_keys * tapes_.size() * sizeof(Series)) + (2 * series_entries_ * sizeof(Series::Entry));
  for (const FoldTape& tape : tapes_)
    bytes += tape.allocated_bytes() + (tape.slots() * sizeof(Series::Entry));
  return bytes;
}

}  // namespace tenon::join
