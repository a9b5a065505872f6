#include "join/asof_keys.h"

namespace tenon::join {

void AsofKeys::note_due(Time known_before) {
  if (known_before == end_of_time && waiting_ > 0) {
    for_each_series([this](const KeySeries& series) { note_change(slots_.find(series.key)->series); });
  }
  for (const KeyTime& timer : timers_.take_before(known_before)) {
    const Slot* slot = slots_.find(timer.key);
    if (slot != nullptr && slot->series != 0) note_change(slot->series);
  }
}

void AsofKeys::end_changes(bool is_live) {
  const bool applies = rules_.keep_versions && is_live && waiting_stored_ == 0;
  if (applies && !keeps_versions_) for_each_series([this](KeySeries& series) { keep_newest(series); });
  for (const std::uint32_t handle : changed_) {
    series_[handle].is_changed = false;
    if (applies) keep_newest(series_[handle]);
  }
  changed_.clear();
  keeps_versions_ = applies;
}

void AsofKeys::keep_newest(KeySeries& series) {
  settle(series.versions);
  std::vector<Time> needed;
  for (const WaitingRow& row : series.waiting) {
    if (const Version* version = series.versions.choose(rules_, row.time).version)
      needed.push_back(version->time);
  }
  const auto is_needed = [&](const Version& version) {
    return std::ranges::find(needed, version.time) != needed.end();
  };
  series.versions.keep_newest(*rules_.keep_versions, is_needed,
                              [this](const Version& version) { release_from_series(version); });
}

void AsofKeys::trim(Time needed_from) {
  if (needed_from == start_of_time) return;
  for_each_series([&](KeySeries& series) {
    settle(series.versions);
    const Time from =
        series.waiting.empty() ? needed_from : std::min(needed_from, series.waiting.front().time);
    series.versions.trim(rules_, from, [this](const Version& version) { release_from_series(version); });
    const std::span<const Version> versions = series.versions.all();
    if (series.waiting.empty() && (versions.empty() || (versions.size() == 1 && !versions[0].is_late)))
      dissolve(series);
  });
  if (!expires_versions()) return;
  Buffer<Key> expired;
  slots_.for_each([&](Key key, const Slot& slot) {
    if (slot.series != 0 || !has_expired(rules_, slot.time, needed_from)) return;
    release(version_in(slot));
    expired.push_back(key);
  });
  for (const Key key : expired) slots_.erase(key);
}

void AsofKeys::dissolve(KeySeries& series) {
  Slot& slot = *slots_.find(series.key);
  series_.give_back(slot.series);
  if (series.versions.size() == 0) {
    slots_.erase(series.key);
  } else {
    slot = slot_of(series.versions.all()[0]);
    --versions_in_series_;
  }
  series.is_used = false;
  series.timer = start_of_time;
  series.versions.clear();
}

void AsofKeys::release_all() {
  slots_.for_each([this](Key /*key*/, const Slot& slot) {
    if (slot.series == 0) return release(version_in(slot));
    for (const Version& version : versions(slot).all()) release_from_series(version);
  });
  slots_ = {};
  series_ = {};
}

void AsofKeys::visit_rows(Side side, FunctionRef<void(RowId&)> visit) {
  const auto visit_row = [visit](auto& holder) {
    if (holder.row != no_row) visit(holder.row);
  };
  if (side == left) {
    for_each_series([&](KeySeries& series) { std::ranges::for_each(series.waiting, visit_row); });
    return;
  }
  slots_.for_each([&](Key /*key*/, Slot& slot) { visit_row(slot); });
  for_each_series([&](KeySeries& series) { std::ranges::for_each(series.versions.all(), visit_row); });
}

void AsofKeys::visit_held(FunctionRef<void(Key, const Version&)> visit_version,
                          FunctionRef<void(Key, const WaitingRow&)> visit_waiting) {
  slots_.for_each([&](Key key, const Slot& slot) {
    if (slot.series == 0) return visit_version(key, version_in(slot));
    for (const Version& version : versions(slot).all()) visit_version(key, version);
    for (const WaitingRow& row : series_[slot.series].waiting) visit_waiting(key, row);
  });
}

std::size_t AsofKeys::allocated_bytes() const {
  return timers_.allocated_bytes() + slots_.allocated_bytes() + series_.allocated_bytes() +
         (versions_in_series_ * sizeof(Version)) + (waiting_ * sizeof(WaitingRow));
}

}  // namespace tenon::join
