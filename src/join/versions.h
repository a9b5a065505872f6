#pragma once

#include <cstdint>
#include <vector>

#include "base/function_ref.h"
#include "join/arrivals.h"
#include "join/rules.h"

namespace tenon::join {

/// A right row of an ASOF join.
struct Version {
  Time time = 0;
  /// The earliest left row that may look back at it: a late version's stamp, else its time, or the next.
  Time serves_from = 0;
  /// `no_row` for a delete.
  RowId row = no_row;
  /// Whether the ledger needs no word of its release: it has matched, is late, or is a delete.
  bool is_counted = false;
  bool is_late = false;
};

/// When only the end of the right input proves an answer.
inline constexpr Time never_proved = end_of_time - 1;

/// The version that is closest to a left row, of those that have come.
struct Choice {
  /// Null if there is none in the join's direction.
  Version* version = nullptr;
  bool is_within_tolerance = false;
  /// No closer one can come once the right input's watermark is above this.
  Time proved_after = 0;
};

/// The distance between two times of an ASOF join.
Time gap_between(const Asof& rules, Time earlier, Time later);

/// Whether a version of this time is out of reach for every left row at or after `needed_from`.
bool has_expired(const Asof& rules, Time time, Time needed_from);

/// The versions of one key.
class Versions {
 public:
  using Release = FunctionRef<void(const Version&)>;

  std::size_t size() const { return versions_.size(); }
  std::span<Version> all() { return versions_; }
  void clear();

  /// In the order of arrival among those of one time, and otherwise in any.
  void add(const Version& version) { versions_.push_back(version); }
  /// Orders what has been added, and releases the versions that it replaces. All below need this first.
  void settle(Release release);

  Choice choose(const Asof& rules, Time time);
  Version* find(Time time, RowId row);

  /// Releases those that no left row at or after this time can need.
  void trim(const Asof& rules, Time needed_from, Release release);
  /// Releases the oldest beyond the newest `count`, but for those that `is_needed`.
  void keep_newest(std::size_t count, FunctionRef<bool(const Version&)> is_needed, Release release);

 private:
  /// How many are at or before a time.
  std::size_t count_until(Time time);
  Version* look_back(Time time);
  Version* look_ahead(Time time, bool strict);

  std::vector<Version> versions_;
  /// The first so many are in time order.
  std::size_t settled_ = 0;
  std::size_t last_count_ = 0;
};

}  // namespace tenon::join
