#include "run/sequencer.h"

#include <algorithm>
#include <map>

namespace tenon::run {
namespace {

bool has_stored_rows(const std::vector<Feed*>& unit) {
  return std::ranges::any_of(unit, &Feed::has_stored_rows);
}

// A join keeps no row of one side once the other has ended, so the smaller input goes first.
std::pair<bool, UInt128> reading_rank(const std::vector<Feed*>& unit) {
  UInt128 bytes = 0;
  for (const Feed* feed : unit) bytes += feed->size_hint();
  return {std::ranges::none_of(unit, [](const Feed* feed) { return feed->scan().load_first; }), bytes};
}

Int128 pace_ns(const std::vector<Feed*>& unit) {
  Int128 least = Int128{end_of_time} * ns_per_day;
  for (const Feed* feed : unit) {
    if (feed->has_stored_rows()) least = std::min(least, feed->pace_ns());
  }
  return least;
}

}  // namespace

Sequencer::Sequencer(const plan::Plan& plan, const Graph& graph, Connectors& connectors, Reader& reader,
                     Problems& problems, const Settings& settings)
    : plan_(plan), pushes_(settings.pushes), is_closed_(plan.sources.size()) {
  std::vector<Unit> units;
  std::map<std::size_t, std::size_t> unit_of_group;
  for (std::size_t source = 0; source < plan.sources.size(); ++source) {
    Feed& feed =
        feeds_.emplace_back(plan, source, graph.scans()[source], connectors, reader, problems, settings);
    const std::optional<std::size_t> group = feed.scan().group;
    const std::size_t unit =
        group ? unit_of_group.try_emplace(*group, units.size()).first->second : units.size();
    if (unit == units.size()) units.emplace_back();
    units[unit].push_back(&feed);
  }
  for (Unit& unit : units) {
    const bool is_paced = std::ranges::any_of(unit, &Feed::is_clocked) && reading_rank(unit).first;
    (is_paced ? paced_ : unpaced_).push_back(std::move(unit));
  }
  std::ranges::stable_sort(unpaced_, {}, reading_rank);

  // A join keeps one side only, and the other just passes through it, if the smaller is read a little ahead.
  for (const Graph::Meeting& meeting : graph.meetings()) {
    const std::array<Feed*, 2> feeds = {&feeds_[meeting.sources[0]], &feeds_[meeting.sources[1]]};
    const auto is_free = [](const Feed* feed) {
      return !feed->is_merged() && !feed->leads_or_follows() && !feed->scan().load_first;
    };
    if (feeds[0] == feeds[1] || !std::ranges::all_of(feeds, is_free)) continue;
    const std::size_t follower = feeds[1]->size_hint() >= feeds[0]->size_hint() ? 1 : 0;
    feeds[follower]->follow(*feeds[1 - follower], meeting.reach_ns[follower]);
  }
}

std::optional<Sequencer::Step> Sequencer::next() {
  if (std::ranges::find(is_closed_, false) == is_closed_.end()) return std::nullopt;
  if (const Unit* unit = next_unit()) {
    const bool has_step = choose_stored(*unit);
    const bool is_paced = std::ranges::none_of(unpaced_, has_stored_rows);
    for (const Unit& soon : is_paced ? std::span<const Unit>(paced_) : std::span(unit, 1)) {
      for (Feed* feed : soon) feed->read_ahead();
    }
    if (!has_step) return std::nullopt;
  } else if (!choose_change() && !end_script() && !choose_pushed()) {
    return std::nullopt;
  }
  return finish_step();
}

const Sequencer::Unit* Sequencer::next_unit() {
  const auto unpaced = std::ranges::find_if(unpaced_, has_stored_rows);
  if (unpaced != unpaced_.end()) return &*unpaced;
  std::erase_if(paced_, [](const Unit& unit) { return !has_stored_rows(unit); });
  return paced_.empty() ? nullptr : &*std::ranges::min_element(paced_, {}, pace_ns);
}

bool Sequencer::choose_stored(const Unit& unit) {
  bool is_full = true;
  bool has_run_out = false;
  for (Feed* feed : unit) {
    if (!feed->has_stored_rows()) continue;
    is_full &= feed->fill();
    has_run_out |= !feed->has_stored_rows();
  }
  // The joins must hear of an input's end before the next row of another.
  if (has_run_out) return true;
  if (!is_full) return false;
  if (unit[0]->is_merged()) {
    merge(unit);
  } else if (Feed* leader = unit[0]->leader_to_wait_for()) {
    return choose_stored({leader});
  } else {
    unit[0]->choose_blocks();
  }
  return true;
}

// The next row comes from the partition with the lowest watermark. Ties go to the input that has given fewer
// rows, then to the one named first, then to its first partition.
void Sequencer::merge(const Unit& unit) {
  Unit open;
  std::ranges::copy_if(unit, std::back_inserter(open), &Feed::has_stored_rows);
  const auto rank = [](const Feed* feed) { return std::pair(feed->next_row_ns(), feed->rows_given()); };
  for (std::int64_t turn = 0; turn < static_cast<std::int64_t>(limits::chunk_rows); ++turn) {
    // Only a partition's next block can tell whether it has ended.
    if (!(*std::ranges::min_element(open, {}, rank))->choose_row(turn)) return;
  }
}

bool Sequencer::choose_change() {
  const std::vector<plan::Change>& changes = plan_.changes;
  while (next_change_ < changes.size() &&
         (!changes[next_change_].live || changes[next_change_].rows.rows == 0))
    ++next_change_;
  if (next_change_ == changes.size()) return false;
  const plan::Change& change = changes[next_change_];
  feeds_[change.source].choose_live(change, next_live_row_++);
  if (change.deletes || next_live_row_ == change.rows.rows) {
    ++next_change_;
    next_live_row_ = 0;
  }
  return true;
}

bool Sequencer::end_script() {
  if (std::exchange(has_script_ended_, true)) return false;
  for (std::size_t source = 0; source < feeds_.size(); ++source) {
    if (!plan_.sources[source].is_pushed) feeds_[source].end();
  }
  return true;
}

bool Sequencer::choose_pushed() {
  if (pushed_into_ == nullptr) {
    std::optional<Pushes::Arrival> arrival = pushes_->take();
    if (!arrival) return false;
    if (!arrival->rows) {
      feeds_[arrival->source].end();
      return true;
    }
    pushed_into_ = &feeds_[arrival->source];
    pushed_into_->take_pushed(std::move(*arrival->rows));
  }
  if (!pushed_into_->choose_pushed()) pushed_into_ = nullptr;
  return true;
}

Sequencer::Step Sequencer::finish_step() {
  Step step;
  for (std::size_t source = 0; source < feeds_.size(); ++source) {
    if (is_closed_[source]) continue;
    Feed& feed = feeds_[source];
    step.push_back({feed.scan().vertex, feed.take_chosen(), feed.progress()});
    is_closed_[source] = feed.has_ended();
  }
  return step;
}

void Sequencer::report(Report& report) const {
  for (const Feed& feed : feeds_) report.inputs.push_back({feed.name(), feed.rows_read()});
}

}  // namespace tenon::run
