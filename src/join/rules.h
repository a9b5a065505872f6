#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "join/windows.h"
#include "tenon/rules.h"

// What a join is asked to do, as plain data. All spans are in the ticks of the join's times.
namespace tenon::join {

/// Sides index arrays, so that each rule is written once, for "this side" and "the other".
enum Side : std::uint8_t { left, right };

inline constexpr std::array<Side, 2> both_sides = {left, right};
constexpr Side other(Side side) { return side == left ? right : left; }

/// Which kinds of row come out.
struct JoinType {
  bool pairs = true;
  std::array<bool, 2> unmatched = {false, false};
  /// LEFT SEMI: only a left row's first pair comes out, without its right row.
  bool first_pair_only = false;
};

enum class Family : std::uint8_t {
  keyed,
  interval,
  window,
  asof,
  latest,
  current,  ///< A plain join on a side with a primary key: every current row of the key.
  all,
};

/// As the report names it.
constexpr std::string_view kind_name(Family family) {
  constexpr std::array<std::string_view, 7> names = {"keyed",  "interval", "window", "asof",
                                                     "latest", "latest",   "all"};
  return names[static_cast<std::size_t>(family)];
}

using tenon::Direction;
using tenon::OnDuplicate;
using tenon::OnLate;
using tenon::Wait;

/// The bounds of `right.time - left.time`, as they were written: an open bound leaves the deadline where it
/// is.
struct Interval {
  Time lower = 0;
  Time upper = 0;
  bool lower_open = false;
  bool upper_open = false;
};

struct OneToOne {
  OnDuplicate on_duplicate = OnDuplicate::drop;
  std::optional<std::uint64_t> max_matched_keys;
};

struct Asof {
  Direction direction = Direction::back;
  /// Whether a version at the left row's own time is passed over.
  bool strict = false;
  /// Whether times and the tolerance are the `ordered_bits` of doubles.
  bool real_times = false;
  std::optional<Time> tolerance;
  std::optional<std::uint64_t> keep_versions;
  Wait wait = Wait::caught_up;
};

struct Rules {
  Family family = Family::keyed;
  JoinType type;
  OnLate on_late = OnLate::unmatched;
  Interval interval;
  Windows windows;
  Asof asof;
  std::optional<OneToOne> one_to_one;
  std::optional<std::uint64_t> max_capacity;
  /// For enrichment joins: how long by the clock a live left row that has no partner waits for one.
  std::int64_t grace_ns = 0;

  bool is_timed() const {
    return family == Family::interval || family == Family::window || family == Family::asof;
  }
  /// Whether only left rows give results, in their order.
  bool enriches() const { return family >= Family::asof; }
  /// With no tolerance, a left row that looks ahead may never get its answer.
  bool may_wait_for_ever() const {
    return family == Family::asof && asof.direction != Direction::back && !asof.tolerance;
  }
  /// An answer that waits for its proof is final, so a grace is of no use to it.
  bool has_grace() const {
    return enriches() && grace_ns > 0 && (!is_timed() || asof.wait == Wait::caught_up);
  }
  /// A cap counts over all keys.
  bool has_cap() const { return max_capacity || (one_to_one && one_to_one->max_matched_keys); }
  /// Whether the answer depends on how the rows of the two sides interleave.
  bool follows_arrival() const { return one_to_one || max_capacity || on_late == OnLate::match; }
};

}  // namespace tenon::join
