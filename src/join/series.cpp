#include "join/series.h"

#include <algorithm>
#include <limits>

namespace tenon::join {
namespace {

using Entry = Series::Entry;
using Track = FoldTape::Track;

/// Up to this many entries are added up faster than partials of them are kept.
constexpr std::size_t most_scanned = 4;

void add(std::span<const Entry> entries, std::uint32_t target, Track& track, FoldTape& tape) {
  for (const Entry& entry : entries) {
    track.steps.push_back(entry.is_partial() ? FoldStep{FoldOp::add_partial, target, entry.slot()}
                                             : FoldStep{FoldOp::add_row, target, tape.number(entry.handle)});
  }
}

void remove(std::span<const Entry> entries, std::uint32_t target, Track& track, FoldTape& tape) {
  for (const Entry& entry : entries) {
    track.steps.push_back(entry.is_partial()
                              ? FoldStep{FoldOp::remove_partial, target, entry.slot()}
                              : FoldStep{FoldOp::remove_row, target, tape.number(entry.handle)});
  }
}

template <class Partials, class Condition>
void free_last_while(Partials& partials, Track& track, FoldTape& tape, Condition condition) {
  for (; !partials.empty() && condition(partials.back().time); partials.pop_back()) {
    tape.free_slot(partials.back().slot, track);
  }
}

template <class Partials>
void free_all(Partials& partials, Track& track, FoldTape& tape) {
  for (const auto& partial : partials) tape.free_slot(partial.slot, track);
  partials.clear();
}

/// The last partial whose time meets a condition that all before it meet too, or null.
template <class Partials, class Condition>
const typename Partials::value_type* last_where(const Partials& partials, Condition condition) {
  if (!partials.empty() && condition(partials.back().time)) return &partials.back();
  const auto end = std::ranges::partition_point(partials, condition, &Partials::value_type::time);
  return end == partials.begin() ? nullptr : &end[-1];
}

}  // namespace

std::size_t Series::seek(Time time, std::size_t hint) const {
  std::size_t low = std::clamp(hint, first_, entries_.size());
  std::size_t high = low;
  for (std::size_t stride = 1; low > first_ && entries_[low - 1].time >= time; stride *= 2) {
    high = low - 1;
    low -= std::min(stride, low - first_);
  }
  for (std::size_t stride = 1; high < entries_.size() && entries_[high].time < time; stride *= 2) {
    low = high + 1;
    high += std::min(stride, entries_.size() - high);
  }
  const Entry* all = entries_.data();
  return static_cast<std::size_t>(std::ranges::lower_bound(all + low, all + high, time, {}, &Entry::time) -
                                  all);
}

std::span<const Entry> Series::within(Time start, Time end, std::size_t hint) const {
  if (start > end) return {};
  const std::size_t first = seek(start, hint);
  return std::span(entries_).subspan(first, seek(end + 1, first) - first);
}

void Series::prefetch(int depth) const {
  if (depth == 0) {
    __builtin_prefetch(&entries_);
    __builtin_prefetch(&pivots_);
    __builtin_prefetch(&seen_end_);
  } else if (depth == 1 && !empty()) {
    __builtin_prefetch(entries_.data() + first_);
    __builtin_prefetch(&entries_.back());
    __builtin_prefetch(entries_.data() + entries_.size());
    if (!sliders_.empty()) __builtin_prefetch(sliders_.data());
    for (const Pivot& pivot : pivots_) {
      __builtin_prefetch(&pivot);
      __builtin_prefetch(&pivot + 1);
    }
  } else if (depth == 2) {
    for (const Pivot& pivot : pivots_) {
      if (!pivot.suffixes.empty()) __builtin_prefetch(&pivot.suffixes.back());
      if (!pivot.prefixes.empty()) __builtin_prefetch(&pivot.prefixes.back());
    }
  }
}

void Series::insert(const Entry& entry, FoldTape& tape) {
  if (empty() || entries_.back().time <= entry.time) {
    entries_.push_back(entry);
  } else {
    entries_.insert(entries_.begin() + static_cast<std::ptrdiff_t>(seek_from_back(entry.time + 1)), entry);
  }
  rows_ += entry.rows();
  for (Pivot& pivot : pivots_) {
    Track& track = tape.tracks()[pivot.track];
    if (entry.time >= pivot.time) {
      free_last_while(pivot.prefixes, track, tape, [&](Time time) { return time >= entry.time; });
    } else if (entry.time >= pivot.reach) {
      free_all(pivot.suffixes, track, tape);
      pivot.reach = pivot.time;
    }
  }
  enter(entry, tape);
}

void Series::enter(const Entry& entry, FoldTape& tape) {
  for (const Slider& slider : sliders_) {
    if (entry.time < slider.start || entry.time > slider.end) continue;
    add({&entry, 1}, slider.slot, tape.tracks()[slider.track], tape);
  }
  if (entry.unseen > 0 && entry.time >= seen_start_) seen_end_ = std::min(seen_end_, entry.time - 1);
}

void Series::leave(const Entry& entry, FoldTape& tape) {
  for (const Slider& slider : sliders_) {
    if (entry.time < slider.start || entry.time > slider.end) continue;
    remove({&entry, 1}, slider.slot, tape.tracks()[slider.track], tape);
  }
}

void Series::answer(Time end, Time settled, FoldTape& tape) {
  hint_ = seek(end + 1, hint_);
  std::size_t pivots = 0;
  std::size_t sliders = 0;
  for (std::size_t i = 0; i < tape.tracks().size(); ++i) {
    Track& track = tape.tracks()[i];
    const Time start = tape.slices().range_start(end, track.measure.length);
    if (track.measure.is_bulky) tape.weigh(rows_);
    if (track.measure.method == FoldMethod::merge && size() > most_scanned) {
      if (pivots == pivots_.size()) pivots_.push_back({.track = i});
      answer_by_pivot(pivots_[pivots++], start, end, settled, tape);
    } else if (track.measure.method == FoldMethod::slide && !empty()) {
      if (sliders == sliders_.size()) sliders_.push_back({i, tape.take_slot(), start, start - 1});
      answer_by_slider(sliders_[sliders++], start, end, tape);
    } else {
      add(within(start, end, first_), FoldTape::scratch, track, tape);
      track.steps.push_back({FoldOp::answer_and_clear, FoldTape::scratch});
    }
  }
}

void Series::answer_by_pivot(Pivot& pivot, Time start, Time end, Time settled, FoldTape& tape) {
  Track& track = tape.tracks()[pivot.track];
  if (start > pivot.time || end < pivot.time) {
    free_all(pivot.suffixes, track, tape);
    free_all(pivot.prefixes, track, tape);
    // At the start of a slice, so that folding never moves a row across it.
    pivot.time = pivot.reach = tape.slices().first_of(end);
  }
  if (start < pivot.reach) extend_suffixes(pivot, start, tape);
  extend_prefixes(pivot, end, settled, tape);
  const Time earliest_start =
      end <= settled ? start : tape.slices().range_start(settled, track.measure.length);
  free_last_while(pivot.suffixes, track, tape, [=](Time time) { return time < earliest_start; });

  for (const Partial* part : {last_where(pivot.suffixes, [=](Time time) { return time >= start; }),
                              last_where(pivot.prefixes, [=](Time time) { return time <= end; })}) {
    if (part != nullptr) track.steps.push_back({FoldOp::add_partial, FoldTape::scratch, part->slot});
  }
  track.steps.push_back({FoldOp::answer_and_clear, FoldTape::scratch});
}

void Series::extend_suffixes(Pivot& pivot, Time start, FoldTape& tape) {
  Track& track = tape.tracks()[pivot.track];
  for (std::size_t end = seek_from_back(pivot.reach); end > first_ && entries_[end - 1].time >= start;) {
    const Time time = entries_[end - 1].time;
    const std::size_t first = seek(time, end - 1);
    const std::uint32_t slot = tape.take_slot();
    add(std::span(entries_).subspan(first, end - first), slot, track, tape);
    if (!pivot.suffixes.empty())
      track.steps.push_back({FoldOp::add_partial, slot, pivot.suffixes.back().slot});
    pivot.suffixes.push_back({time, slot});
    end = first;
  }
  pivot.reach = start;
}

void Series::extend_prefixes(Pivot& pivot, Time end, Time settled, FoldTape& tape) {
  Track& track = tape.tracks()[pivot.track];
  std::vector<Partial>& prefixes = pivot.prefixes;
  const Time start = prefixes.empty() ? pivot.time : prefixes.back().time + 1;
  for (std::size_t i = seek(start, hint_); i < entries_.size() && entries_[i].time <= end; ++i) {
    const Entry& entry = entries_[i];
    // A shorter prefix is kept only while a row out of order could still need it.
    if (prefixes.empty() || (entry.time >= settled && entry.time != prefixes.back().time)) {
      const std::uint32_t slot = tape.take_slot();
      if (!prefixes.empty()) track.steps.push_back({FoldOp::add_partial, slot, prefixes.back().slot});
      prefixes.push_back({entry.time, slot});
    }
    prefixes.back().time = entry.time;
    add({&entry, 1}, prefixes.back().slot, track, tape);
  }
}

void Series::answer_by_slider(Slider& slider, Time start, Time end, FoldTape& tape) {
  Track& track = tape.tracks()[slider.track];
  slider.hint = seek(start, slider.hint);
  add(within(slider.end + 1, end, hint_), slider.slot, track, tape);
  add(within(start, slider.start - 1, slider.hint), slider.slot, track, tape);
  remove(within(end + 1, slider.end, hint_), slider.slot, track, tape);
  remove(within(slider.start, start - 1, slider.hint), slider.slot, track, tape);
  slider.start = start;
  slider.end = end;
  track.steps.push_back({FoldOp::answer, slider.slot});
}

bool Series::has_entry_within(Time start, Time end) const {
  const std::size_t after = seek(end + 1, hint_);
  return after > first_ && entries_[after - 1].time >= start;
}

void Series::mark_seen(Time start, Time end, VisitEntry visit) {
  const auto mark = [&](Time from, Time through, std::size_t hint) {
    for (std::size_t i = seek(from, hint); i < entries_.size() && entries_[i].time <= through; ++i) {
      if (entries_[i].unseen > 0) visit(entries_[i]);
      entries_[i].unseen = 0;
    }
  };
  if (start > seen_end_ || end < seen_start_) {
    seen_start_ = start;
    seen_end_ = start - 1;
  }
  if (start < seen_start_) mark(start, seen_start_ - 1, first_);
  if (end > seen_end_) mark(seen_end_ + 1, end, hint_);
  seen_start_ = std::min(seen_start_, start);
  seen_end_ = std::max(seen_end_, end);
}

void Series::drop_before(Time start, FoldTape& tape, VisitEntry visit) {
  const std::size_t first = first_;
  std::size_t end = first;
  for (; end < entries_.size() && entries_[end].time < start; ++end) {
    const Entry& entry = entries_[end];
    visit(entry);
    leave(entry, tape);
    if (entry.is_partial()) tape.free_slot(entry.slot());
    rows_ -= entry.rows();
  }
  if (end > first) close_gap(first, end);
  if (!empty()) return;
  for (Pivot& pivot : pivots_) {
    free_all(pivot.suffixes, tape.tracks()[pivot.track], tape);
    free_all(pivot.prefixes, tape.tracks()[pivot.track], tape);
  }
  for (const Slider& slider : sliders_) tape.free_slot(slider.slot, tape.tracks()[slider.track]);
  *this = Series();
}

// Moves whichever side is shorter.
void Series::close_gap(std::size_t first, std::size_t end) {
  Entry* all = entries_.data();
  if (first - first_ < entries_.size() - end) {
    std::move_backward(all + first_, all + first, all + end);
    first_ += end - first;
  } else {
    std::move(all + end, all + entries_.size(), all + first);
    entries_.resize(entries_.size() - (end - first));
  }
  if (first_ <= size()) return;
  hint_ -= std::min(hint_, first_);
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(std::exchange(first_, 0)));
  if (entries_.capacity() > 16 * (size() + most_scanned)) entries_.shrink_to_fit();
}

std::size_t Series::first_unfolded() const {
  const std::span held = std::span(entries_).subspan(first_);
  return first_ +
         static_cast<std::size_t>(std::ranges::partition_point(held, &Entry::is_partial) - held.begin());
}

Time Series::first_unfolded_time() const {
  const std::size_t first = first_unfolded();
  return first == entries_.size() ? end_of_time : entries_[first].time;
}

void Series::fold_before(Time settled, FoldTape& tape) {
  std::size_t next = first_unfolded();
  if (next == entries_.size() || entries_[next].time >= settled) return;
  // A prefix can't end inside a partial, so the one that is kept takes the rows in first.
  for (Pivot& pivot : pivots_) {
    extend_prefixes(pivot, settled - 1, settled, tape);
    const Partial* kept = last_where(pivot.prefixes, [=](Time time) { return time < settled; });
    const auto stale = std::span(pivot.prefixes).first(kept == nullptr ? 0 : kept - pivot.prefixes.data());
    for (const Partial& prefix : stale) tape.free_slot(prefix.slot, tape.tracks()[pivot.track]);
    pivot.prefixes.erase(pivot.prefixes.begin(), pivot.prefixes.begin() + std::ssize(stale));
  }

  std::size_t end = next;
  for (; next < entries_.size() && entries_[next].time < settled; ++next) {
    Entry row = entries_[next];
    leave(row, tape);
    row.time = tape.slices().first_of(row.time);
    enter(row, tape);
    if (end == first_ || entries_[end - 1].time != row.time ||
        entries_[end - 1].folded == std::numeric_limits<std::uint32_t>::max()) {
      entries_[end++] = {.time = row.time, .handle = tape.take_slot()};
    }
    Entry& slice = entries_[end - 1];
    const std::uint32_t number = tape.number(row.handle);
    for (Track& track : tape.tracks()) track.steps.push_back({FoldOp::add_row, slice.slot(), number});
    ++slice.folded;
    slice.unseen += row.unseen;
  }
  if (end < next) close_gap(end, next);
}

}  // namespace tenon::join
