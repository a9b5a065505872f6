// ASOF, LATEST, ALL, and the plain join on a primary key.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "property/reference_parts.h"

namespace tenon::property {
namespace {

/// Tests the rest of ON on a left row's candidates, and gives what the join's type asks for.
void answer(const Step& step, Arrival& left, const std::vector<Arrival*>& candidates, Results& results) {
  for (Arrival* right : candidates) {
    if (!passes_tests(step, left, *right)) continue;
    left.matched = right->matched = true;
    if (step.type.pairs) results.push_back({&left, right});
  }
  if (left.matched ? step.type.semi : step.type.unmatched_left) results.push_back({&left, nullptr});
}

struct Version {
  Arrival* arrival = nullptr;
  Number time = 0;
};

/// In the order in which they came.
using Versions = std::vector<Version>;

std::map<Maybe, Versions> versions_by_key(const Step& step, Arrivals& arrivals) {
  std::map<Maybe, Versions> versions;
  std::map<Maybe, const Row*> by_primary_key;
  Maybe greatest;
  for (Arrival& arrival : arrivals) {
    if (arrival.side == 0) continue;
    const Row& row = arrival.row;
    if (row.deletes) {
      const Row* removed = std::exchange(by_primary_key[row.primary_key], nullptr);
      if (removed != nullptr && has_usable_key(step, *removed) && greatest) {
        versions[key_of(step, *removed)].push_back({&arrival, *greatest});
      }
      continue;
    }
    by_primary_key[row.primary_key] = &row;
    greatest = std::max(greatest, row.time);
    arrival.late = arrival.is_below(arrival.own_watermark);
    if (row.time && has_usable_key(step, row) && passes_own_test(step, arrival)) {
      versions[key_of(step, row)].push_back({&arrival, *row.time});
    }
  }
  return versions;
}

/// The time below which `keep_versions` has dropped a key's versions when a left row comes.
Number oldest_kept(const Step& step, const Arrival& left, const Versions& versions) {
  if (!step.keep_versions || !left.row.live) return minus_infinity;
  std::set<Number> times;
  for (const Version& version : versions) {
    if (version.arrival->turn < left.turn) times.insert(version.time);
  }
  if (std::ssize(times) <= *step.keep_versions) return minus_infinity;
  return *std::prev(times.end(), *step.keep_versions);
}

bool may_serve(const Step& step, const Version& version, Number time) {
  if (version.arrival->late && time < version.arrival->own_watermark) return false;
  if (step.tolerance && std::abs(time - version.time) > *step.tolerance) return false;
  if (version.time == time) return !step.strict;
  return step.direction == Direction::nearest || (step.direction == Direction::back) == (version.time < time);
}

std::vector<Arrival*> closest(const Step& step, const Arrival& left, const Versions& versions) {
  const Number time = *left.row.time + step.shift;
  const Number oldest = oldest_kept(step, left, versions);
  // Of two that are equally far, the earlier; of two with one time, the last to come.
  const auto rank = [time](const Version& version) {
    return std::pair(std::abs(time - version.time), version.time);
  };
  const Version* best = nullptr;
  for (const Version& version : versions) {
    const bool dropped = version.time < oldest && version.arrival->turn < left.turn;
    if (dropped || !may_serve(step, version, time)) continue;
    if (!comes_in_time(step, left, *version.arrival)) continue;
    if (best == nullptr || rank(version) <= rank(*best)) best = &version;
  }
  if (best == nullptr || best->arrival->row.deletes) return {};
  return {best->arrival};
}

/// The right side of a join in which time plays no part.
class Table {
 public:
  Table(const Step& step, bool has_primary_key) : step_(step), has_primary_key_(has_primary_key) {}

  void change(Arrival& right) {
    current_[right.row.primary_key] = &right;
    if (!right.row.deletes && has_usable_key(step_, right.row))
      history_[key_of(step_, right.row)].push_back(&right);
  }

  std::vector<Arrival*> candidates(const Row& left) {
    std::vector<Arrival*> rows = history_[key_of(step_, left)];
    if (has_primary_key_ && step_.family != Family::all) {
      std::erase_if(rows, [this](const Arrival* right) { return current_[right->row.primary_key] != right; });
    }
    if (step_.family == Family::latest && !rows.empty()) return {rows.back()};
    return rows;
  }

 private:
  const Step& step_;
  bool has_primary_key_;
  std::map<Maybe, std::vector<Arrival*>> history_;
  std::unordered_map<Maybe, const Arrival*> current_;
};

}  // namespace

Results join_asof(const Step& step, Arrivals& arrivals) {
  std::map<Maybe, Versions> versions = versions_by_key(step, arrivals);
  Results results;
  for (Arrival& left : arrivals) {
    if (left.side != 0) continue;
    left.late = left.is_below(left.stamp());
    if (left.late && step.on_late == "drop") continue;
    std::vector<Arrival*> chosen;
    if (!left.late && left.row.time) chosen = closest(step, left, versions[key_of(step, left.row)]);
    answer(step, left, chosen, results);
  }
  return results;
}

Results join_latest(const Step& step, bool has_primary_key, Arrivals& arrivals) {
  Table table(step, has_primary_key);
  for (Arrival& arrival : arrivals) {
    if (arrival.side == 1 && !arrival.row.live) table.change(arrival);
  }
  Results results;
  for (Arrival& arrival : arrivals) {
    if (arrival.side == 0) answer(step, arrival, table.candidates(arrival.row), results);
    if (arrival.side == 1 && arrival.row.live) table.change(arrival);
  }
  return results;
}

}  // namespace tenon::property
