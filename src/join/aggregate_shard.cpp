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

ShortKeys::Link link_of(const AggregateShard::Row& row, bool is_unseen) {
  using Link = ShortKeys::Link;
  return {row.time,
          row.key,
          row.row,
          0,
          static_cast<std::uint16_t>(row.branch),
          is_unseen ? Link::unseen : Link::counted};
}

}  // namespace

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
  for (const Row& row : arrived_) waiting_.add(row);
  arrived_.clear();
  waiting_.take_before(limit, [&](std::span<const Row> rows) {
    // A page may have a single row, so small ones are put together.
    if (due_.empty() && rows.size() >= rows_per_pass) {
      take_turns(rows, deliver);
      return;
    }
    due_.append(rows);
    if (due_.size() < rows_per_pass) return;
    take_turns(due_, deliver);
    due_.clear();
  });
  take_turns(due_, deliver);
  due_.clear();
  release(watermark);
  flush(deliver);
}

void AggregateShard::take_turns(std::span<const Row> rows, DeliverAggregates deliver) {
  while (!rows.empty()) {
    // Rows of one time see each other, so they go together.
    std::size_t count = std::min(rows.size(), rows_per_pass * 3 / 4);
    while (count < rows.size() && rows[count].time == rows[count - 1].time) ++count;
    release(std::min(watermark_, rows[0].time));
    const auto pass_at = [&](std::size_t at) {
      return rows.subspan(at, std::min(rows_per_pass, count - at));
    };
    for (std::size_t at = 0; at < count; at += rows_per_pass) hold_all(pass_at(at));
    for (std::size_t at = 0; at < count; at += rows_per_pass) answer_all(pass_at(at), deliver);
    if (is_full()) flush(deliver);
    rows = rows.subspan(count);
  }
}

void AggregateShard::divide(std::span<const Row> rows, bool wants_first, bool wants_others) {
  pass_.short_rows.clear();
  pass_.long_rows.clear();
  pass_.long_keys.clear();
  const std::array<std::size_t, 2> is_wanted{wants_first, wants_others};
  const Row** end = pass_.short_rows.room(rows.size());
  for (const Row& row : rows) {
    *end = &row;
    end += is_wanted[row.branch != 0 ? 1 : 0];
  }
  pass_.short_rows.set_end(end);
  if (long_keys_.size() == 0) return;

  const auto finder = long_keys_.finder();
  for (const Row* row : pass_.short_rows) finder.prefetch(row->key);
  end = pass_.short_rows.begin();
  for (const Row* row : pass_.short_rows) {
    if (const LongKeys::Number* number = finder.find(row->key)) {
      pass_.long_rows.push_back(row);
      pass_.long_keys.push_back(*number);
    } else {
      *end++ = row;
    }
  }
  pass_.short_rows.set_end(end);
}

void AggregateShard::hold_all(std::span<const Row> rows) {
  const bool is_first_seen = !rules_.single_sided || !tapes_[0].tracks().empty();
  divide(rows, is_first_seen, /*wants_others=*/true);
  const auto is_unseen = [single_sided = rules_.single_sided](const Row& row) {
    return single_sided && row.branch != 0;
  };

  const ShortKeys::Chains chains = short_keys_.chains();
  std::array<Link, rows_per_pass> links;
  Link* end = links.data();
  for (const Row* row : pass_.short_rows) {
    __builtin_prefetch(&chains.head(row->key));
    *end++ = link_of(*row, is_unseen(*row));
  }
  short_keys_.add({links.data(), end});

  long_keys_.prefetch(pass_.long_keys);
  for (std::size_t i = 0; i < pass_.long_rows.size(); ++i) {
    const Row& row = *pass_.long_rows[i];
    long_keys_.insert(pass_.long_keys[i], row.branch, link_of(row, is_unseen(row)).entry());
  }

  // Only a series folds its rows into slices, so a key can't wait for a result to find that it is long.
  if (!rules_.single_sided || !rules_.slices.size) return;
  for (const Row* row : pass_.short_rows) {
    if (short_keys_.is_longer(row->key, most_links)) move_to_series(row->key);
  }
}

void AggregateShard::move_to_series(Key key) {
  short_keys_.take_chain(key, [&](const Link& link) {
    long_keys_.insert(long_keys_.find_or_add(link.key), link.branch, link.entry());
  });
}

bool AggregateShard::is_full() const { return std::ranges::any_of(tapes_, &FoldTape::is_full); }

void AggregateShard::flush(DeliverAggregates deliver) {
  deliver({number_, tickets_, keys_, times_, tapes_});
  tickets_.clear();
  keys_.clear();
  times_.clear();
  for (FoldTape& tape : tapes_) tape.rewind();
}

// No row before the floor is still to have its turn.
void AggregateShard::release(Time floor) {
  short_keys_.release(rules_.slices.range_start(floor, rules_.length),
                      [&](const Link& link) { settle(link.branch, link.entry(), false); });
  long_keys_.release(floor,
                     [&](std::size_t branch, const Series::Entry& entry) { settle(branch, entry, false); });
}

void AggregateShard::visit_keys(FunctionRef<void(Key)> visit) {
  for_each_waiting([&](const Row& row) { visit(row.key); });
  for (const Row& row : alone_) visit(row.key);
  short_keys_.for_each([&](const Link& link) { visit(link.key); });
  long_keys_.visit([&](Key key, std::size_t /*branch*/, std::span<Series::Entry> entries) {
    if (!entries.empty()) visit(key);
  });
}

void AggregateShard::visit_rows(std::size_t branch, FunctionRef<void(RowId&)> visit) {
  const auto visit_own = [&](auto& holder) {
    if (holder.branch == branch) visit(holder.row);
  };
  for_each_waiting(visit_own);
  std::ranges::for_each(alone_, visit_own);
  // The branches' links are mixed at random, so they are picked out without a jump.
  std::array<Link*, rows_per_pass> own;
  std::size_t count = 0;
  const auto visit_picked = [&] {
    for (Link* link : std::span(own).first(std::exchange(count, 0))) visit(link->row);
  };
  short_keys_.for_each([&](Link& link) {
    own[count] = &link;
    count += link.branch == branch ? 1 : 0;
    if (count == own.size()) visit_picked();
  });
  visit_picked();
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
  for_each_waiting(visit_ticket);
  std::ranges::for_each(alone_, visit_ticket);
}

void AggregateShard::export_state(FunctionRef<void(const AggregateRecord&)> visit) {
  using enum AggregateRecord::Stage;
  const auto visit_held = [&](Key key, std::size_t branch, const Series::Entry& entry) {
    visit({entry.is_partial() ? slice : held, branch, key, entry.time, entry.handle, no_row, entry.rows(),
           entry.unseen});
  };
  short_keys_.for_each([&](const Link& link) { visit_held(link.key, link.branch, link.entry()); });
  long_keys_.visit([&](Key key, std::size_t branch, std::span<Series::Entry> entries) {
    for (const Series::Entry& entry : entries) visit_held(key, branch, entry);
  });
  for_each_waiting(
      [&](const Row& row) { visit({waiting, row.branch, row.key, row.time, row.row, row.ticket}); });
  for (const Row& row : alone_) visit({alone, row.branch, row.key, row.time, row.row, row.ticket});
}

std::uint32_t AggregateShard::import_record(const AggregateRecord& record) {
  using enum AggregateRecord::Stage;
  const Row row{record.time, record.key, record.handle, record.ticket, record.branch};
  switch (record.stage) {
    case waiting: add(row); return 0;
    case alone: add_alone(row); return 0;
    case held: import_held(row, record.unseen > 0); return 0;
    case slice: break;
  }
  move_to_series(record.key);
  const std::uint32_t slot = tapes_[record.branch].take_slot();
  long_keys_.insert(long_keys_.find_or_add(record.key), record.branch,
                    {record.time, slot, record.rows, record.unseen});
  return slot;
}

void AggregateShard::import_held(const Row& row, bool is_unseen) {
  const Link link = link_of(row, is_unseen);
  if (const LongKeys::Number* number = long_keys_.finder().find(row.key)) {
    long_keys_.insert(*number, row.branch, link.entry());
  } else {
    short_keys_.add({&link, 1});
  }
}

std::size_t AggregateShard::allocated_bytes() const {
  std::size_t bytes = arrived_.allocated_bytes() + waiting_.allocated_bytes() + alone_.allocated_bytes() +
                      short_keys_.allocated_bytes() + long_keys_.allocated_bytes();
  for (const FoldTape& tape : tapes_) bytes += tape.allocated_bytes();
  return bytes;
}

}  // namespace tenon::join
