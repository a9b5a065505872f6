#pragma once

#include <limits>
#include <string>
#include <vector>

#include "property/scenario.h"

namespace tenon::property {

inline constexpr Number minus_infinity = std::numeric_limits<Number>::min();
inline constexpr Number plus_infinity = std::numeric_limits<Number>::max();

/// A row as one side of a step meets it, and what became of it there.
struct Arrival {
  Row row;
  std::size_t side = 0;
  /// Its place in the reading order. In a self-join two arrivals share one.
  std::size_t turn = 0;
  /// Just before the row: the watermark of its partition, and W.
  Number own_watermark = minus_infinity;
  Number join_watermark = minus_infinity;

  bool late = false;
  bool duplicate = false;
  bool matched = false;

  Number stamp() const { return row.live ? join_watermark : own_watermark; }
  bool is_below(Number watermark) const { return row.time && *row.time < watermark; }
};

using Arrivals = std::vector<Arrival>;

/// The rows that reach a step whose sides read these inputs, in reading order. Where ASOF shifts the left
/// time, W is on the left's clock: the right's watermark counts as that much earlier.
Arrivals read_in_order(const Scenario& scenario, const std::vector<std::size_t>& inputs, Number shift = 0);

/// Whether `other` is there when a row that may wait is answered. Nothing that comes after the proof can
/// change an answer, so to wait for the watermark is to wait for everything.
inline bool comes_in_time(const Step& step, const Arrival& row, const Arrival& other) {
  return step.waits_for_watermark || !other.row.live || other.turn <= row.turn;
}

/// A row of a two-sided or an enrichment join. A missing side is null.
struct Result {
  const Arrival* left = nullptr;
  const Arrival* right = nullptr;
  Maybe window_start;
};

using Results = std::vector<Result>;

/// The parts of ON, but for those on time that give a join its family.
inline bool has_usable_key(const Step& step, const Row& row) {
  return row.key || step.key_test != KeyTest::equal;
}
inline Maybe key_of(const Step& step, const Row& row) { return step.key_test == KeyTest::none ? 0 : row.key; }
inline bool passes_own_test(const Step& step, const Arrival& arrival) {
  const Maybe value = arrival.row.value;
  if (arrival.side == 0) return !step.tests_left || (value && *value != 0);
  return !step.tests_right || (value && *value != 1);
}
inline bool passes_tests(const Step& step, const Arrival& left, const Arrival& right) {
  if (!passes_own_test(step, left) || !passes_own_test(step, right)) return false;
  const Row& l = left.row;
  const Row& r = right.row;
  if (step.pair_test == PairTest::values) return l.value && r.value && (*l.value + *r.value) % 3 != 0;
  return step.pair_test == PairTest::none || (l.time && r.time && *l.time <= *r.time);
}

/// The greatest multiple of `step` that is at most `number`.
inline Number round_down(Number number, Number step) { return number - (((number % step) + step) % step); }

/// The starts of the windows that hold a time and end after `stamp`, the last first.
inline std::vector<Number> open_windows(const Windows& windows, Number time, Number stamp) {
  std::vector<Number> starts;
  Number start = round_down(time - windows.offset, windows.slide) + windows.offset;
  for (; start + windows.size > time && start + windows.size > stamp; start -= windows.slide) {
    starts.push_back(start);
  }
  return starts;
}

// Each of these also marks the arrivals.
Results join_keyed_or_interval(const Step& step, Arrivals& arrivals);
Results join_in_windows(const Step& step, Arrivals& arrivals);
Results join_asof(const Step& step, Arrivals& arrivals);
Results join_latest(const Step& step, bool has_primary_key, Arrivals& arrivals);
std::vector<std::string> join_aggregates(const Step& step, KeyType key_type, Arrivals& arrivals);
std::vector<std::string> group_in_windows(const Step& step, KeyType key_type, Arrivals& arrivals);

}  // namespace tenon::property
