#include "join/grouping.h"

#include <algorithm>
#include <numeric>

#include "base/limits.h"

namespace tenon::join {
namespace {

std::vector<Measure> with_length(std::vector<Measure> measures, Time length) {
  for (Measure& measure : measures) measure.length = length;
  return measures;
}

}  // namespace

Grouping::Grouping(std::vector<Measure> measures, std::int64_t windows_per_row, std::size_t shard)
    : windows_per_row_(windows_per_row),
      shard_(shard),
      tape_(with_length(std::move(measures), windows_per_row - 1), {}) {}

std::size_t Grouping::Pane::allocated_bytes() const {
  return sizeof(Pane) + slots.allocated_bytes() + members.allocated_bytes();
}

Grouping::Pane& Grouping::pane_of(WindowRange windows) {
  Pane*& pane =
      recent_panes_[(static_cast<std::size_t>(windows.first) + static_cast<std::size_t>(windows.last)) %
                    recent_panes_.size()];
  if (pane == nullptr || pane->windows.first != windows.first || pane->windows.last != windows.last)
      [[unlikely]] {
    const auto [at, is_new] = panes_.try_emplace({windows.first, windows.last});
    pane = &at->second;
    pane->windows = windows;
    if (is_new) pane_bytes_ += pane->allocated_bytes();
  }
  return *pane;
}

std::span<const FoldStep> Grouping::add(const Rows& rows) {
  const auto windows_of = [&](std::size_t row) {
    return rows.windows == nullptr ? WindowRange{0, 0} : rows.windows[row];
  };
  if (rows.key_shards != nullptr) {
    rows.key_shards->find(shard_, own_rows_);
  } else {
    own_rows_.resize(rows.keys.size());
    std::iota(own_rows_.begin(), own_rows_.end(), 0);
  }
  own_rows_.set_end(std::remove_if(own_rows_.begin(), own_rows_.end(),
                                   [&](std::uint32_t row) { return windows_of(row).empty(); }));

  steps_.resize(own_rows_.size());
  for (std::size_t i = 0; i < own_rows_.size(); ++i) {
    const std::uint32_t row = own_rows_[i];
    Pane& pane = pane_of(windows_of(row));
    // Most rows share their neighbours' pane.
    if (i + prefetch_distance < own_rows_.size())
      pane.slots.prefetch(rows.keys[own_rows_[i + prefetch_distance]]);
    const std::size_t bytes = pane.allocated_bytes();
    const auto [slot, is_new] = pane.slots.insert(rows.keys[row]);
    if (is_new) {
      *slot = tape_.take_slot();
      pane.members.push_back({rows.keys[row], rows.first + row, *slot});
      pane_bytes_ += pane.allocated_bytes() - bytes;
    }
    steps_[i] = {FoldOp::add_row, *slot, row};
  }
  return steps_;
}

bool Grouping::has_window_before(std::int64_t window) const {
  if (!slides_.empty()) return next_window_ < window;
  return !panes_.empty() && panes_.begin()->second.windows.first < window;
}

void Grouping::close_before(std::int64_t window, FunctionRef<void(const Results&)> deliver) {
  if (!has_window_before(window)) return;
  recent_panes_ = {};
  for (; has_window_before(window); ++next_window_) {
    if (slides_.empty()) next_window_ = panes_.begin()->second.windows.first;
    while (!panes_.empty() && panes_.begin()->second.windows.first == next_window_) {
      close_pane(panes_.begin()->second, deliver);
      pane_bytes_ -= panes_.begin()->second.allocated_bytes();
      panes_.erase(panes_.begin());
    }
    answer_slides(next_window_, deliver);
  }
  flush(deliver);
}

void Grouping::close_pane(const Pane& pane, FunctionRef<void(const Results&)> deliver) {
  for (const Member& member : pane.members) {
    if (windows_per_row_ == 1) {
      for (FoldTape::Track& track : tape_.tracks()) track.steps.push_back({FoldOp::answer, member.slot});
      tape_.free_slot(member.slot);
      end_answer(member.key, member.row, pane.windows.first, deliver);
      continue;
    }
    const auto [number, is_new] = slide_numbers_.insert(member.key);
    if (is_new) {
      *number = slides_.size();
      slides_.push_back({.key = member.key});
    }
    Slide& slide = slides_[*number];
    slide.row = member.row;
    slide.panes.insert({.time = pane.windows.last, .handle = member.slot, .folded = 1}, tape_);
  }
}

// Every pane of a slide holds the window: its first window has come, and it is dropped after its last.
void Grouping::answer_slides(std::int64_t window, FunctionRef<void(const Results&)> deliver) {
  for (std::size_t i = 0; i < slides_.size();) {
    Slide& slide = slides_[i];
    slide.panes.answer(shifted(window, windows_per_row_ - 1), window, tape_);
    slide.panes.drop_before(window + 1, tape_, [](const Series::Entry& /*pane*/) {});
    end_answer(slide.key, slide.row, window, deliver);
    if (!slide.panes.empty()) {
      ++i;
      continue;
    }
    *slide_numbers_.find(slides_.back().key) = i;
    slide_numbers_.erase(slide.key);
    std::swap(slide, slides_.back());
    slides_.pop_back();
  }
}

void Grouping::end_answer(Key key, RowId row, std::int64_t window,
                          FunctionRef<void(const Results&)> deliver) {
  answered_keys_.push_back(key);
  answered_rows_.push_back(row);
  answered_windows_.push_back(window);
  if (answered_rows_.size() >= limits::chunk_rows || tape_.is_full()) flush(deliver);
}

void Grouping::flush(FunctionRef<void(const Results&)> deliver) {
  deliver({answered_keys_, answered_rows_, answered_windows_, tape_});
  answered_keys_.clear();
  answered_rows_.clear();
  answered_windows_.clear();
  tape_.rewind();
}

void Grouping::visit_groups(FunctionRef<void(Key, RowId&)> visit) {
  for (auto& [windows, pane] : panes_) {
    for (Member& member : pane.members) visit(member.key, member.row);
  }
  for (Slide& slide : slides_) visit(slide.key, slide.row);
}

void Grouping::export_panes(FunctionRef<void(Key, RowId, WindowRange, std::uint32_t slot)> visit) {
  for (Slide& slide : slides_) {
    for (const Series::Entry& pane : slide.panes.entries())
      visit(slide.key, slide.row, {next_window_, pane.time}, pane.slot());
  }
  for (const auto& [windows, pane] : panes_) {
    for (const Member& member : pane.members) visit(member.key, member.row, pane.windows, member.slot);
  }
}

std::size_t Grouping::allocated_bytes() const {
  const std::size_t series_bytes = slides_.empty() ? 0 : tape_.slots() * sizeof(Series::Entry);
  return pane_bytes_ + (slides_.capacity() * sizeof(Slide)) + series_bytes +
         slide_numbers_.allocated_bytes() + tape_.allocated_bytes();
}

}  // namespace tenon::join
