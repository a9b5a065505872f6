#pragma once

#include <algorithm>
#include <vector>

#include "join/key_table.h"
#include "join/ledger.h"
#include "join/pool.h"
#include "join/time_sorter.h"
#include "join/versions.h"

namespace tenon::join {

/// What an ASOF join holds for each key. Mostly that is its newest version, which stands in the key's slot.
/// A key that needs more (left rows may still come from behind, or look ahead) gets a series of its own.
class AsofKeys {
 public:
  struct WaitingRow {
    Time time;
    RowId row;
    bool is_stored;
  };

  struct KeySeries {
    Key key = 0;
    bool is_used = false;
    bool is_changed = false;
    /// The time of its latest timer.
    Time timer = start_of_time;
    Versions versions;
    /// The left rows whose answer is not proved, in time order, which is the order of their proofs.
    std::vector<WaitingRow> waiting;
  };

  /// A key's one version, which is not late, or else its series.
  struct Slot {
    Time time;
    RowId row;
    std::uint32_t series;
    bool is_counted;
  };

  struct KeyTime {
    Time time;
    Key key;
  };

  /// The ledger outlives it, and counts the versions that it releases.
  AsofKeys(const Asof& rules, Ledger& ledger)
      : rules_(rules), lag_(rules.direction == Direction::back && rules.strict ? 1 : 0), ledger_(ledger) {}

  /// 1 if a version serves only from the tick after its time.
  Time lag() const { return lag_; }
  KeyTable<Slot>& slots() { return slots_; }
  /// Of a slot that has a series.
  Versions& versions(const Slot& slot) { return series_[slot.series].versions; }
  Version version_in(const Slot& slot) const {
    return {slot.time, slot.time + lag_, slot.row, slot.is_counted};
  }
  static Slot slot_of(const Version& version) { return {version.time, version.row, 0, version.is_counted}; }

  // With no watermark, this and `series_of` run for each right row, and g++ would not inline them by itself.
  [[gnu::always_inline]] void add_version(Key key, const Version& version) {
    if (!version.is_late && slots_.find(key) == nullptr) {
      *slots_.insert(key).first = slot_of(version);
      return;
    }
    series_of(key).versions.add(version);
    ++versions_in_series_;
  }

  void wait(Key key, const WaitingRow& row) {
    std::vector<WaitingRow>& waiting = series_of(key).waiting;
    waiting.insert(std::ranges::upper_bound(waiting, row.time, {}, &WaitingRow::time), row);
    ++waiting_;
    waiting_stored_ += row.is_stored ? 1 : 0;
  }

  void settle(Versions& versions) {
    versions.settle([this](const Version& version) { release_from_series(version); });
  }

  /// Calls `answer(key, row, choice)` for each waiting row whose choice is proved, now that every version
  /// before `known_before` has come. With `settles_all`, it settles the series in which no row waits too.
  template <class Answer>
  void answer_proved(Time known_before, bool settles_all, Answer answer) {
    note_due(known_before);
    for (const std::uint32_t handle : changed_) {
      KeySeries& series = series_[handle];
      // Versions that no one is asking for yet are left unsorted.
      if (series.waiting.empty() && !settles_all) continue;
      settle(series.versions);
      auto row = series.waiting.begin();
      for (; row != series.waiting.end(); ++row) {
        const Choice choice = series.versions.choose(rules_, row->time);
        if (choice.proved_after >= known_before) {
          const bool is_set = std::exchange(series.timer, choice.proved_after) == choice.proved_after;
          if (!is_set && choice.proved_after != never_proved) timers_.add({choice.proved_after, series.key});
          break;
        }
        series.timer = start_of_time;
        answer(series.key, *row, choice);
        --waiting_;
        waiting_stored_ -= row->is_stored ? 1 : 0;
      }
      series.waiting.erase(series.waiting.begin(), row);
    }
  }

  /// After `answer_proved`. `keep_versions` applies once `is_live`, and no stored row waits.
  void end_changes(bool is_live);
  /// Releases the versions that no left row at or after this time can need.
  void trim(Time needed_from);
  /// What that has to look at.
  std::size_t trimming_work() const { return versions_in_series_ + (expires_versions() ? slots_.size() : 0); }
  void release_all();

  void visit_rows(Side side, FunctionRef<void(RowId&)> visit);
  /// A key's versions come before its waiting rows.
  void visit_held(FunctionRef<void(Key, const Version&)> visit_version,
                  FunctionRef<void(Key, const WaitingRow&)> visit_waiting);
  std::size_t allocated_bytes() const;

 private:
  /// The key's series, made if it has none, and noted as changed.
  [[gnu::always_inline]] KeySeries& series_of(Key key) {
    const auto [slot, is_new] = slots_.insert(key);
    if (slot->series == 0) {
      const std::uint32_t handle = series_.take();
      series_[handle].key = key;
      series_[handle].is_used = true;
      if (!is_new) {
        series_[handle].versions.add(version_in(*slot));
        ++versions_in_series_;
      }
      *slot = {.series = handle};
    }
    note_change(slot->series);
    return series_[slot->series];
  }

  void note_change(std::uint32_t handle) {
    if (!std::exchange(series_[handle].is_changed, true)) changed_.push_back(handle);
  }
  void note_due(Time known_before);

  void release(const Version& version) { ledger_.count_release(right, version.row, version.is_counted); }
  void release_from_series(const Version& version) {
    --versions_in_series_;
    release(version);
  }

  template <class Visit>
  void for_each_series(Visit visit) {
    for (std::uint32_t handle = 1; handle < series_.end(); ++handle) {
      if (series_[handle].is_used) visit(series_[handle]);
    }
  }

  bool expires_versions() const { return rules_.tolerance || rules_.direction == Direction::ahead; }
  void keep_newest(KeySeries& series);
  void dissolve(KeySeries& series);

  const Asof rules_;
  const Time lag_;
  Ledger& ledger_;

  KeyTable<Slot> slots_;
  Pool<KeySeries> series_;
  std::vector<std::uint32_t> changed_;
  /// When to look again at a key's waiting rows.
  TimeSorter<KeyTime> timers_;
  std::size_t versions_in_series_ = 0;
  std::size_t waiting_ = 0;
  std::size_t waiting_stored_ = 0;
  bool keeps_versions_ = false;
};

}  // namespace tenon::join
