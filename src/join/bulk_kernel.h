#pragma once

#include "join/two_sided_kernel.h"

namespace tenon::join {

/// A two-sided kernel whose answer does not depend on the order of arrival. It probes for many rows at once,
/// and then settles all the hits.
class BulkKernel : public TwoSidedKernel {
 public:
  using TwoSidedKernel::TwoSidedKernel;

  Time output_watermark(Side side) const final {
    return time_rule_.output_watermark(swept_until_[side], frontier_.floor(side));
  }

 protected:
  bool gives_every_pair() const { return rules_.type.pairs && !rules_.type.first_pair_only; }
  /// All rows of a key and window match alike, and no pair is wanted, so each need be met only once.
  bool one_match_tells_all() const {
    return !gives_every_pair() && !has_condition_ && time_rule_.reach() == 0;
  }

  /// A row of the side whose extent ends before this can match no row that is yet to come.
  std::int64_t cutoff(Side side) const { return time_rule_.cutoff(side, frontier_.floor(other(side))); }

  /// The host's, as a ParallelFor.
  auto parallel_for() {
    return
        [this](std::size_t count, FunctionRef<void(std::size_t)> task) { host_.parallel_for(count, task); };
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

  /// Gives one side of the results, where each hit is one result and no one observes. `held_row(hit)` is that
  /// side's row. Returns how many had not matched before.
  template <class Hit, class HeldRow>
  std::size_t match_all(Side side, const Buffer<Hit>& hits, HeldRow held_row) {
    Buffer<RowId>& results = emitter_.results().rows[side];
    RowId* out = results.room(hits.size());
    std::size_t first_matches = 0;
    for (const Hit hit : hits) {
      auto&& held = held_row(hit);
      const RowId row = held.row;
      first_matches += held.match() ? 1 : 0;
      prefetch_to_write(out);
      *out++ = row;
    }
    results.set_end(out);
    ledger_[side].matched += first_matches;
    return first_matches;
  }

  /// For each side, the cutoff at which its rows were last released.
  std::array<std::int64_t, 2> swept_until_ = {start_of_time, start_of_time};

 private:
  std::array<Buffer<RowId>, 2> tested_;
};

}  // namespace tenon::join
