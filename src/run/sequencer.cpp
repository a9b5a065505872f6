#include "run/sequencer.h"

#include <algorithm>
#include <map>

namespace tenon::run {
namespace {

bool has_backlog(const std::vector<Feed*>& unit) { return std::ranges::any_of(unit, &Feed::has_backlog); }

// A join keeps no row of one side once the other has ended, so the smaller input goes first.
std::pair<bool, UInt128> reading_rank(const std::vector<Feed*>& unit) {
  UInt128 bytes = 0;
  for (const Feed* feed : unit) bytes += feed->weight();
  return {std::ranges::none_of(unit, [](const Feed* feed) { return feed->scan().load_first; }), bytes};
}

Int128 pace_ns(const std::vector<Feed*>& unit) {
  Int128 least = Int128{end_of_time} * ns_per_day;
  for (const Feed* feed : unit) {
    if (feed->has_backlog()) least = std::min(least, feed->pace_ns());
  }
  return least;
}

// A reference table is loaded first, and an input that ends is read to its end.
bool goes_first(const std::vector<Feed*>& unit) {
  const auto is_endless = [](const Feed* feed) { return feed->source().endless; };
  const auto is_loading = [](const Feed* feed) {
    return feed->scan().load_first && !feed->has_been_caught_up();
  };
  return has_backlog(unit) &&
         (std::ranges::none_of(unit, is_endless) || std::ranges::any_of(unit, is_loading));
}

}  // namespace

std::deque<Feed> Sequencer::open_feeds(const plan::Plan& plan, const Graph& graph, Connectors& connectors,
                                       Reader& reader, Problems& problems, const Settings& settings,
                                       Resuming resuming) {
  std::deque<Feed> feeds;
  for (std::size_t source = 0; source < plan.sources.size(); ++source) {
    const SavedSource* saved =
        resuming.saved != nullptr ? resuming.saved->find(plan.sources[source].name) : nullptr;
    feeds.emplace_back(plan, source, graph.scans()[source], connectors, reader, problems, settings, saved,
                       resuming.refills);
  }
  return feeds;
}

Sequencer::Sequencer(const plan::Plan& plan, const Graph& graph, Connectors& connectors, Reader& reader,
                     Problems& problems, const Settings& settings, Resuming resuming)
    : plan_(plan),
      settings_(settings),
      reader_(reader),
      problems_(problems),
      has_endless_inputs_(plan.is_endless()),
      saved_(resuming.saved),
      is_refilling_(resuming.refills),
      feeds_(open_feeds(plan, graph, connectors, reader, problems, settings, resuming)),
      quiet_inputs_(plan, feeds_, problems),
      is_closed_(plan.sources.size()) {
  if (saved_ != nullptr) clock_offset_ns_ = saved_->now_ns - settings.now_ns();
  if (settings.checkpointing) drains_ = !std::ranges::all_of(feeds_, &Feed::is_repeatable);
  std::vector<Unit> units;
  std::map<std::size_t, std::size_t> unit_of_group;
  for (Feed& feed : feeds_) {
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
      return !feed->is_merged() && !feed->leads_or_follows() && !feed->scan().load_first &&
             !feed->source().endless;
    };
    if (feeds[0] == feeds[1] || !std::ranges::all_of(feeds, is_free)) continue;
    const std::size_t follower = feeds[1]->weight() >= feeds[0]->weight() ? 1 : 0;
    feeds[follower]->follow(*feeds[1 - follower], meeting.reach_ns[follower]);
  }
}

Sequencer::~Sequencer() {
  if (settings_.status != nullptr) settings_.status->forget_partitions();
}

std::optional<Sequencer::Step> Sequencer::next(bool settles) {
  if (has_given_all()) return std::nullopt;
  const bool has_ticked = look_around();
  if (settles || std::exchange(owes_step_, false)) return finish_step(settles);
  if (!choose_next() && !has_ticked) return std::nullopt;
  if (has_endless_inputs_ && !is_draining_ && !is_refilling_) quiet_inputs_.carry_idle_inputs(now_ns_);
  return finish_step(has_refilled_ || (is_drained_ && settings_.checkpointing));
}

bool Sequencer::has_given_all() const {
  return is_drained_ || std::ranges::find(is_closed_, false) == is_closed_.end();
}

bool Sequencer::look_around() {
  if (drains_ && !is_refilling_ && settings_.drain.stop_requested() && !std::exchange(is_draining_, true))
    reader_.close();
  now_ns_ = read_clock();
  for (Feed& feed : feeds_) feed.look_for_news(now_ns_);
  if (settings_.status != nullptr) post_status();
  // Half a tick, so that a ticker which is a little early is not missed.
  if (!has_endless_inputs_ || is_draining_ ||
      (ticked_at_ns_ && now_ns_ - *ticked_at_ns_ < limits::tick_ns / 2))
    return false;
  ticked_at_ns_ = now_ns_;
  problems_.tick();
  if (is_refilling_) return true;
  for (Feed& feed : feeds_) feed.look_for_newcomers();
  quiet_inputs_.warn_of_stalls(now_ns_);
  return true;
}

bool Sequencer::choose_next() {
  if (std::ranges::any_of(feeds_, &Feed::has_backlog)) return choose_backlog();
  if (is_refilling_) {
    if (script_arrivals_ < saved_->script_arrivals && choose_change()) return true;
    has_refilled_ = !saved_->has_script_ended || !end_script();
    return true;
  }
  is_drained_ = is_draining_;
  return is_drained_ || choose_change() || end_script() || choose_pushed();
}

bool Sequencer::choose_backlog() {
  const auto choose_unpaced = [this](const Unit& unit) {
    const bool has_step = choose_from(unit);
    for (Feed* feed : unit) feed->read_ahead();
    return has_step;
  };
  if (const auto first = std::ranges::find_if(unpaced_, goes_first); first != unpaced_.end())
    return choose_unpaced(*first);
  for (std::size_t tried = 0; tried <= unpaced_.size(); ++tried) {
    const std::size_t turn = turn_++ % (unpaced_.size() + 1);
    if (turn == unpaced_.size() ? choose_paced()
                                : has_backlog(unpaced_[turn]) && choose_unpaced(unpaced_[turn]))
      return true;
  }
  return false;
}

bool Sequencer::choose_paced() {
  if (std::ranges::none_of(paced_, has_backlog)) return false;
  const auto rank = [](const Unit& unit) { return std::pair(!has_backlog(unit), pace_ns(unit)); };
  const bool has_step = choose_from(*std::ranges::min_element(paced_, {}, rank));
  for (const Unit& unit : paced_) std::ranges::for_each(unit, &Feed::read_ahead);
  return has_step;
}

bool Sequencer::choose_from(const Unit& unit) {
  bool is_full = true;
  bool has_run_out = false;
  for (Feed* feed : unit) {
    if (!feed->has_backlog()) continue;
    is_full &= feed->fill();
    has_run_out |= !feed->has_backlog();
  }
  // The joins must hear of an input's end before the next row of another.
  if (has_run_out) return true;
  if (!is_full) return false;
  if (unit[0]->is_merged()) {
    merge(unit);
  } else if (Feed* leader = unit[0]->leader_to_wait_for()) {
    return choose_from({leader});
  } else {
    unit[0]->choose_blocks();
  }
  return true;
}

// The next row comes from the partition with the lowest watermark. Ties go to the input that has given fewer
// rows, then to the one named first, then to its first partition.
void Sequencer::merge(const Unit& unit) {
  Unit open;
  std::ranges::copy_if(unit, std::back_inserter(open), &Feed::has_backlog);
  const auto rank = [](const Feed* feed) {
    return std::pair(feed->in_ns(feed->next_cursor().watermark().time), feed->rows_given());
  };
  const auto watermark_ns = [](const Feed* feed) { return feed->in_ns(feed->watermark().time); };
  for (std::int64_t turn = 0; turn < static_cast<std::int64_t>(limits::chunk_rows); ++turn) {
    Feed& feed = **std::ranges::min_element(open, {}, rank);
    const Cursor& cursor = feed.next_cursor();
    const bool is_behind = cursor.is_behind(cursor.next);
    if (is_behind && turn > 0) return;
    // A live row's stamp is the join's watermark. While that makes no row late, it can ride with the row.
    std::optional<Int128> stamp_ns;
    if (cursor.is_live && feed.scan().group && turn > 0) {
      stamp_ns = std::min(feed.in_ns(cursor.watermark().time),
                          watermark_ns(*std::ranges::min_element(unit, {}, watermark_ns)));
    }
    // Only a partition's next block can tell whether it has ended.
    if (!feed.choose_row(turn, stamp_ns)) return;
  }
}

bool Sequencer::choose_change() {
  const std::vector<plan::Change>& changes = plan_.changes;
  const std::uint64_t arrived_before = saved_ != nullptr ? saved_->script_arrivals : 0;
  for (bool is_new = false; !is_new;) {
    while (next_change_ < changes.size() &&
           (!changes[next_change_].live || changes[next_change_].rows.rows == 0))
      ++next_change_;
    if (next_change_ == changes.size()) return false;
    const plan::Change& change = changes[next_change_];
    is_new = script_arrivals_++ >= arrived_before || is_refilling_;
    if (is_new) feeds_[change.source].take_change(change, next_live_row_);
    if (++next_live_row_ == change.rows.rows || change.deletes) {
      ++next_change_;
      next_live_row_ = 0;
    }
  }
  choose_backlog();
  return true;
}

bool Sequencer::end_script() {
  if (std::exchange(has_script_ended_, true)) return false;
  for (Feed& feed : feeds_) {
    if (!feed.source().options && !feed.source().is_pushed) feed.end();
  }
  return true;
}

bool Sequencer::choose_pushed() {
  std::optional<Pushes::Arrival> arrival =
      settings_.pushes != nullptr ? settings_.pushes->take() : std::nullopt;
  if (!arrival) return false;
  if (arrival->rows) {
    feeds_[arrival->source].take_pushed(std::move(*arrival->rows));
    choose_backlog();
  } else {
    feeds_[arrival->source].end();
  }
  return true;
}

void Sequencer::post_status() {
  if (posted_at_ns_ && now_ns_ - *posted_at_ns_ < StatusBoard::between_posts_ns) return;
  posted_at_ns_ = now_ns_;
  const std::vector<std::size_t> hindmost = quiet_inputs_.hindmost_partitions();
  std::vector<InputStatus> inputs;
  for (const Feed& feed : feeds_) {
    InputStatus& input = inputs.emplace_back(feed.status());
    input.counts.rejected = problems_.rejected(inputs.size() - 1);
    for (PartitionStatus& partition : input.partitions)
      partition.holds_time_back = std::ranges::count(hindmost, partition.number) > 0;
  }
  settings_.status->post(std::move(inputs));
}

Sequencer::Step Sequencer::finish_step(bool settles) {
  Step step;
  for (std::size_t source = 0; source < feeds_.size(); ++source) {
    if (is_closed_[source]) continue;
    Feed& feed = feeds_[source];
    step.push_back(
        {feed.scan().vertex, feed.chosen_rows(), feed.take_chosen(), feed.progress(has_refilled_)});
    step.back().progress.is_last = is_drained_ && !settles;
    step.back().progress.settles = settles;
    is_closed_[source] = feed.has_ended();
  }
  return step;
}

bool Sequencer::can_save() const { return std::ranges::all_of(feeds_, &Feed::can_save); }

SavedInputs Sequencer::save() const {
  const bool resumes = saved_ != nullptr;
  SavedInputs saved{.now_ns = read_clock(),
                    .script_arrivals = std::max(script_arrivals_, resumes ? saved_->script_arrivals : 0),
                    .has_script_ended = has_script_ended_ || (resumes && saved_->has_script_ended)};
  for (const Feed& feed : feeds_) saved.sources.push_back(feed.save());
  return saved;
}

void Sequencer::end_refill() {
  is_refilling_ = has_refilled_ = false;
  owes_step_ = true;
  std::ranges::for_each(feeds_, &Feed::end_refill);
}

void Sequencer::report(Report& report) const {
  for (const Feed& feed : feeds_) report.inputs.push_back({feed.source().name, feed.rows_read()});
}

}  // namespace tenon::run
