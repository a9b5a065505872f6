#pragma once

#include "join/basic_kernel.h"
#include "join/time_rule.h"

namespace tenon::join {

/// What the kernels of keyed, interval and window joins share.
class TwoSidedKernel : public BasicKernel {
 public:
  explicit TwoSidedKernel(const Setup& setup) : BasicKernel(setup), time_rule_(setup.rules) {}

 protected:
  /// Settles a row that is late or has a flag, and so matches nothing. A late row is late whatever its key.
  void turn_away(Side side, RowId row, std::uint8_t flags, Extent extent) {
    if ((flags & null_time) != 0) {
      settle_unmatched(side, row, reason_for(flags));
    } else if (extent.empty()) {
      turn_away_late(side, row, time_rule_.in_time_until(extent.last), extent.last);
    } else {
      ledger_.settle(side, row, reason_for(flags));
      for (std::int64_t window = extent.first; window <= extent.last; ++window)
        emitter_.unmatched(side, row, window);
    }
  }

  bool gives_every_pair() const { return rules_.type.pairs && !rules_.type.first_pair_only; }
  /// All rows of a key and window match alike, and no pair is wanted, so each need be met only once.
  bool one_match_tells_all() const {
    return !gives_every_pair() && !has_condition_ && time_rule_.reach() == 0;
  }

  /// Keeps the hits that pass the rest of ON. `row_of(side, hit)` gives their rows.
  template <class Hit, class RowOf>
  void drop_refused(Buffer<Hit>& hits, RowOf row_of) {
    for (const Side side : both_sides) {
      tested_[side].resize(hits.size());
      std::ranges::transform(hits, tested_[side].begin(), [&](Hit hit) { return row_of(side, hit); });
    }
    const std::uint8_t* holds = test(tested_[left], tested_[right]);
    Hit* kept = hits.begin();
    for (std::size_t i = 0; i < hits.size(); ++i) {
      *kept = hits[i];
      kept += holds[i];
    }
    hits.set_end(kept);
  }

  const TimeRule time_rule_;

 private:
  std::array<Buffer<RowId>, 2> tested_;
};

}  // namespace tenon::join
