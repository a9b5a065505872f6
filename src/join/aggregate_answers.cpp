#include "base/limits.h"
#include "join/aggregate_shard.h"

// How a shard answers rows. The lengths of chains and the branches of their links can't be predicted, so the
// rows of a pass are answered side by side, in loops that select and do not jump.
namespace tenon::join {

// Flattened, or g++ drops the call that only prefetches.
[[gnu::flatten]] void AggregateShard::answer_all(std::span<const Row> rows, DeliverAggregates deliver) {
  std::array<const Row*, rows_per_pass> short_rows;
  std::array<Place, rows_per_pass> places;
  std::array<const Row*, rows_per_pass> long_rows;
  std::array<LongKeys::Number, rows_per_pass> long_keys;
  std::size_t shorts = 0;
  std::size_t longs = 0;
  // More rows than this can have one time, and then the table has left the cache since they were held.
  if (rows.size() == rows_per_pass) {
    for (const Row& row : rows) keys_.prefetch(row.key);
  }
  for (const Row& row : rows) {
    if (!rules_.gives_results(row.branch)) continue;
    const Place* found = keys_.find(row.key);
    const Place place = found == nullptr ? Place{} : *found;
    if (place.links == in_series) {
      long_rows[longs] = &row;
      long_keys[longs++] = place.index;
    } else {
      short_rows[shorts] = &row;
      places[shorts++] = place;
    }
  }

  if (tickets_.size() + rows.size() > limits::chunk_rows) flush(deliver);
  answer_from_links(std::span(short_rows).first(shorts), places);
  long_keys_.prefetch(std::span(long_keys).first(longs));
  for (std::size_t i = 0; i < longs; ++i) {
    answer_from_series(*long_rows[i], long_keys_.series(long_keys[i]));
    if (is_full()) flush(deliver);
  }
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
  tickets_.push_back(row.ticket);
}

void AggregateShard::answer_from_links(std::span<const Row* const> rows, std::span<const Place> places) {
  const std::span<const Sighting> sightings = follow_chains(rows, places);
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
    tickets_.push_back(rows[result]->ticket);
  }
}

// Each round takes one link of every chain, so their cache misses overlap. It fills its room from the end,
// which puts the oldest links first.
std::span<const AggregateShard::Sighting> AggregateShard::follow_chains(std::span<const Row* const> rows,
                                                                        std::span<const Place> places) {
  struct Cursor {
    Position position;
    Time start;
    Time end;
    std::uint32_t result;
  };
  std::array<Cursor, rows_per_pass> cursors;
  std::size_t chains = 0;
  for (std::uint32_t result = 0; result < rows.size(); ++result) {
    const Time end = rows[result]->time;
    cursors[chains] = {places[result].index, rules_.slices.range_start(end, rules_.length), end, result};
    chains += places[result].links != 0 ? 1 : 0;
  }

  Buffer<Sighting>& room = sightings_[0];
  room.resize((rows_per_pass * most_links) + 1);
  Sighting* first = room.end();
  const Position oldest = links_.first();
  while (chains > 0) {
    for (const Cursor& cursor : std::span(cursors).first(chains))
      __builtin_prefetch(&links_[cursor.position]);
    for (Cursor cursor : std::span(cursors).first(std::exchange(chains, 0))) {
      Link& link = links_[cursor.position];
      first[-1] = {&link, cursor.result};
      first -= static_cast<int>(link.time >= cursor.start) & static_cast<int>(link.time <= cursor.end);
      const bool goes_on = link.has_predecessor(cursor.position - oldest);
      cursor.position -= link.distance;
      cursors[chains] = cursor;
      chains += goes_on ? 1 : 0;
    }
  }
  const std::span<Sighting> sightings(first, room.end());
  if (!has_disorder_) return sightings;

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
    FoldStep* step = track.steps.room(own.size() + rows.size());
    std::uint32_t number = first_number;
    for (const auto [link, result] : own) {
      *step = {FoldOp::add_row, result, number++};
      step += sees_all || link->time >= rules_.slices.range_start(rows[result]->time, length) ? 1 : 0;
    }
    for (std::uint32_t result = 0; result < rows.size(); ++result)
      *step++ = {FoldOp::answer_and_clear, result};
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
  tickets_.push_back(row.ticket);
}

}  // namespace tenon::join
