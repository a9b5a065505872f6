// Keyed, interval and window joins.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "property/reference_parts.h"

namespace tenon::property {
namespace {

void give_unmatched(const Step& step, const Arrival& arrival, Maybe window_start, Results& results) {
  if (arrival.side == 0 && step.type.unmatched_left) results.push_back({&arrival, nullptr, window_start});
  if (arrival.side == 1 && step.type.unmatched_right) results.push_back({nullptr, &arrival, window_start});
}

/// A keyed or an interval join, or one window of a window join.
class Pairing {
 public:
  Pairing(const Step& step, Maybe window_start, Results& results)
      : step_(step), window_start_(window_start), results_(results) {}

  /// A late row may pair, but is not kept.
  void add(Arrival& arrival) {
    Entry& entry = entries_.emplace_back(Entry{.arrival = &arrival});
    if (!has_usable_key(step_, arrival.row) || (is_interval() && !arrival.row.time)) return;
    entry.key = key_of(step_, arrival.row);
    if (is_interval())
      entry.deadline = *arrival.row.time + (arrival.side == 0 ? step_.upper.gap : -step_.lower.gap);

    if (step_.one_to_one) {
      add_one_to_one(entry);
      return;
    }
    for (Entry* other : kept(1 - arrival.side, entry.key, horizon(arrival))) try_pair(entry, *other);
    keep_if_room(entry);
  }

  void finish() {
    for (const Entry& entry : entries_) {
      if (!entry.matched && !entry.dropped) give_unmatched(step_, *entry.arrival, window_start_, results_);
    }
  }

 private:
  struct Entry {
    Arrival* arrival = nullptr;
    Maybe key;
    Number deadline = plus_infinity;
    bool matched = false;
    bool dropped = false;
  };

  bool is_interval() const { return step_.family == Family::interval; }

  /// A row meets the kept rows whose deadline this has not passed.
  static Number horizon(const Arrival& arrival) {
    return arrival.late ? arrival.stamp() : arrival.join_watermark;
  }

  std::vector<Entry*> kept(std::size_t side, Maybe key, Number watermark) {
    std::vector<Entry*> found;
    for (Entry* entry : ever_kept_[side][key]) {
      if (entry->deadline >= watermark && !(step_.one_to_one && entry->matched)) found.push_back(entry);
    }
    return found;
  }

  void keep_if_room(Entry& entry) {
    const Arrival& arrival = *entry.arrival;
    std::multiset<Number>& deadlines = deadlines_[arrival.side];
    deadlines.erase(deadlines.begin(), deadlines.lower_bound(arrival.join_watermark));
    if (arrival.late || (step_.max_capacity && std::ssize(deadlines) >= *step_.max_capacity)) return;
    deadlines.insert(entry.deadline);
    ever_kept_[arrival.side][entry.key].push_back(&entry);
  }

  bool within_bounds(const Row& left, const Row& right) const {
    const Number gap = *right.time - *left.time;
    return (step_.lower.open ? gap > step_.lower.gap : gap >= step_.lower.gap) &&
           (step_.upper.open ? gap < step_.upper.gap : gap <= step_.upper.gap);
  }

  bool try_pair(Entry& one, Entry& other) {
    Entry& left = one.arrival->side == 0 ? one : other;
    Entry& right = one.arrival->side == 0 ? other : one;
    if (is_interval() && !within_bounds(left.arrival->row, right.arrival->row)) return false;
    if (!passes_tests(step_, *left.arrival, *right.arrival)) return false;

    if (step_.type.pairs) results_.push_back({left.arrival, right.arrival, window_start_});
    if (step_.type.semi && !left.matched) results_.push_back({left.arrival, nullptr, window_start_});
    left.matched = right.matched = left.arrival->matched = right.arrival->matched = true;
    return true;
  }

  void add_one_to_one(Entry& entry) {
    Arrival& arrival = *entry.arrival;
    if (!passes_own_test(step_, arrival)) return;

    const auto remembered = matched_until_.find(entry.key);
    const bool has_matched =
        remembered != matched_until_.end() && remembered->second >= arrival.join_watermark;
    if (has_matched || !kept(arrival.side, entry.key, arrival.join_watermark).empty()) {
      arrival.duplicate = true;
      entry.dropped = !arrival.late && step_.on_duplicate != "unmatched";
      return;
    }
    for (Entry* partner : kept(1 - arrival.side, entry.key, horizon(arrival))) {
      if (!try_pair(entry, *partner)) continue;
      std::multiset<Number>& deadlines = deadlines_[1 - arrival.side];
      deadlines.erase(deadlines.find(partner->deadline));
      remember(entry.key, std::max(entry.deadline, partner->deadline));
      return;
    }
    keep_if_room(entry);
  }

  void remember(Maybe key, Number until) {
    matched_until_[key] = until;
    if (!step_.max_matched_keys) return;
    std::erase(matched_last_, key);
    matched_last_.push_back(key);
    if (std::ssize(matched_last_) > *step_.max_matched_keys) {
      matched_until_.erase(matched_last_.front());
      matched_last_.erase(matched_last_.begin());
    }
  }

  const Step& step_;
  Maybe window_start_;
  Results& results_;
  std::deque<Entry> entries_;
  std::array<std::map<Maybe, std::vector<Entry*>>, 2> ever_kept_;
  /// Of the rows that take room.
  std::array<std::multiset<Number>, 2> deadlines_;
  std::map<Maybe, Number> matched_until_;
  std::vector<Maybe> matched_last_;
};

}  // namespace

Results join_keyed_or_interval(const Step& step, Arrivals& arrivals) {
  Results results;
  Pairing pairing(step, std::nullopt, results);
  for (Arrival& arrival : arrivals) {
    arrival.late = step.family == Family::interval && arrival.is_below(arrival.stamp());
    if (!arrival.late || step.on_late == "match") {
      pairing.add(arrival);
    } else if (step.on_late == "unmatched") {
      give_unmatched(step, arrival, std::nullopt, results);
    }
  }
  pairing.finish();
  return results;
}

Results join_in_windows(const Step& step, Arrivals& arrivals) {
  Results results;
  std::map<Number, Pairing> windows;
  for (Arrival& arrival : arrivals) {
    if (!arrival.row.time) {
      give_unmatched(step, arrival, std::nullopt, results);
      continue;
    }
    const std::vector<Number> starts = open_windows(step.windows, *arrival.row.time, arrival.stamp());
    for (const Number start : starts)
      windows.try_emplace(start, step, start, results).first->second.add(arrival);
    arrival.late = starts.empty();
    if (arrival.late && step.on_late == "unmatched") {
      give_unmatched(step, arrival, open_windows(step.windows, *arrival.row.time, minus_infinity).front(),
                     results);
    }
  }
  for (auto& [start, window] : windows) window.finish();
  return results;
}

}  // namespace tenon::property
