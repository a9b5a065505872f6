#include "base/limits.h"
#include "join/aggregate_shard.h"

// How a shard answers rows. The lengths of chains and the branches of their links can't be predicted, so the
// rows of a pass are answered side by side, in loops that select and do not jump.
namespace tenon::join {

void AggregateShard::answer_all(std::span<const Row> rows, DeliverAggregates deliver) {
  if (tickets_.size() + rows.size() > limits::chunk_rows) flush(deliver);
  std::optional<std::span<const Sighting>> sightings;
  while (!sightings) {
    divide(rows, /*wants_first=*/true, /*wants_others=*/!rules_.single_sided);
    sightings = follow_chains(pass_.short_rows);
  }
  if (!pass_.short_rows.empty()) answer_from_links(pass_.short_rows, *sightings);

  long_keys_.prefetch(pass_.long_keys);
  for (std::size_t i = 0; i < pass_.long_rows.size(); ++i) {
    answer_from_series(*pass_.long_rows[i], long_keys_.series(pass_.long_keys[i]));
    if (is_full()) flush(deliver);
  }
}

void AggregateShard::add_result(const Row& row) {
  tickets_.push_back(row.ticket);
  keys_.push_back(row.key);
  times_.push_back(row.time);
}

void AggregateShard::answer_alone(const Row& row) {
  FoldTape& own = tapes_[row.branch];
  const std::uint32_t number = own.number(row.row);
  for (FoldTape& tape : tapes_) {
    for (FoldTape::Track& track : tape.tracks()) {
      if (&tape == &own) track.steps.push_back({FoldOp::add_row, FoldTape::scratch, number});
      track.steps.push_back({FoldOp::answer_and_clear, FoldTape::scratch});
    }
  }
  add_result(row);
}

void AggregateShard::answer_from_links(std::span<const Row* const> rows,
                                       std::span<const Sighting> sightings) {
  std::array<bool, rows_per_pass> is_matched{};
  for (const auto [link, result] : sightings) {
    is_matched[result] |= link->branch != rows[result]->branch;
    if (link->status != Link::unseen) continue;
    settle(link->branch, link->entry(), true);
    link->status = Link::counted;
  }
  for (std::size_t branch = 0; branch < tapes_.size(); ++branch) write_steps(branch, rows, sightings);
  for (std::size_t result = 0; result < rows.size(); ++result) {
    settle(rows[result]->branch, {.handle = rows[result]->row, .unseen = 1}, is_matched[result]);
    add_result(*rows[result]);
  }
}

// Each round takes one link of every chain, so their cache misses overlap. It fills its room from the end,
// which puts the oldest links first.
std::optional<std::span<const AggregateShard::Sighting>> AggregateShard::follow_chains(
    std::span<const Row* const> rows) {
  struct Probe {
    Key key;
    Time start;
    Time end;
  };
  struct Cursor {
    ShortKeys::Position position;
    std::uint32_t result;
  };
  std::array<Probe, rows_per_pass> probes;
  std::array<Cursor, rows_per_pass> cursors;
  const ShortKeys::Chains chains = short_keys_.chains();
  const Slices slices = rules_.slices;
  const Time length = rules_.length;
  std::size_t open = 0;
  for (std::uint32_t result = 0; result < rows.size(); ++result) {
    const Row& row = *rows[result];
    const ShortKeys::Position head = chains.head(row.key);
    probes[result] = {row.key, slices.range_start(row.time, length), row.time};
    cursors[open] = {head, result};
    open += chains.holds(head) ? 1 : 0;
  }

  Buffer<Sighting>& room = sightings_[0];
  room.resize((rows_per_pass * most_links) + 1);
  Sighting* first = room.end();
  for (std::size_t round = 0; round < most_links && open > 0; ++round) {
    for (const Cursor cursor : std::span(cursors).first(open)) __builtin_prefetch(&chains[cursor.position]);
    for (const Cursor cursor : std::span(cursors).first(std::exchange(open, 0))) {
      Link& link = chains[cursor.position];
      const Probe& probe = probes[cursor.result];
      first[-1] = {&link, cursor.result};
      first -= static_cast<int>(link.key == probe.key) & static_cast<int>(link.time >= probe.start) &
               static_cast<int>(link.time <= probe.end);
      cursors[open] = {link.next, cursor.result};
      open += chains.holds(link.next) ? 1 : 0;
    }
  }
  for (const Cursor cursor : std::span(cursors).first(open)) move_to_series(probes[cursor.result].key);
  if (open > 0) return std::nullopt;

  const std::span<Sighting> sightings(first, room.end());
  if (!short_keys_.has_disorder()) return sightings;

  Buffer<Sighting>& sorted = sightings_[1];
  sorted.resize(sightings.size());
  sort_by_time(sightings, sorted.data());
  std::ranges::copy(sorted, first);
  return sightings;
}

void AggregateShard::write_steps(std::size_t branch, std::span<const Row* const> rows,
                                 std::span<const Sighting> sightings) {
  FoldTape& tape = tapes_[branch];
  if (tape.tracks().empty()) return;
  Buffer<Sighting>& own = sightings_[1];
  own.clear();
  Sighting* end = own.room(sightings.size());
  for (const Sighting seen : sightings) {
    *end = seen;
    end += seen.link->branch == branch ? 1 : 0;
  }
  own.set_end(end);
  const auto first_number = static_cast<std::uint32_t>(tape.rows().size());
  std::ranges::transform(own, tape.number_next(own.size()), [](Sighting seen) { return seen.link->row; });

  for (FoldTape::Track& track : tape.tracks()) {
    const Time length = track.measure.length;
    const bool sees_all = length == rules_.length;
    FoldStep* step = track.steps.room(own.size() + 1);
    std::uint32_t number = first_number;
    for (const auto [link, result] : own) {
      *step = {FoldOp::add_row, result, number++};
      step += sees_all || link->time >= rules_.slices.range_start(rows[result]->time, length) ? 1 : 0;
    }
    *step++ = {FoldOp::answer_first, 0, static_cast<std::uint32_t>(rows.size())};
    track.steps.set_end(step);
  }
}

void AggregateShard::answer_from_series(const Row& row, std::span<Series> branches) {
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
  settle(row.branch, {.handle = row.row, .unseen = 1}, is_matched);
  add_result(row);
}

}  // namespace tenon::join
