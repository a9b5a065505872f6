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

  const TimeRule time_rule_;
};

}  // namespace tenon::join
