#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "run/sorted_runs.h"
#include "run/stateful.h"
#include "state/checkpoint_folder.h"

namespace tenon::run {

/// Puts the results of a spilled enrichment join back in the order of its left rows. Those are numbered as
/// they come, each part gives its results in order, and a merge gives all that no waiting row stands before.
class LeftOrder final : public Outlet {
 public:
  LeftOrder(Storage& storage, Slots results)
      : storage_(storage), slots_(results), runs_(storage, results.number()) {}

  void number(Batch& left_rows);
  /// The results of the rows to come need not wait for any before them.
  void let_overtake() { next_number_ |= overtaking_bit; }

  /// While a part is replayed, this is its outlet.
  void begin_part(Outlet& outlet);
  /// After all the parts. Gives what may go, and returns the watermarks that may follow it, if any: `reached`
  /// holds for the results that the parts have yet to give.
  std::optional<std::vector<Watermark>> release(std::optional<std::uint64_t> first_waiting,
                                                std::vector<Watermark> reached, Outlet& outlet);
  bool holds_results() const { return held_ != nullptr; }
  /// Without the deletes.
  std::uint64_t held_results() const { return held_results_; }

  void save(state::Draft& draft) const;
  void load(ByteReader& in, state::CheckpointFolder& folder, const Context& context);

  void emit(std::function<Batch()> make) override { runs_.add(make()); }
  void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) override {
    outlet_->parallel_for(count, task);
  }
  void unwind_if_stopping() override { outlet_->unwind_if_stopping(); }
  void wait_for_batches() override {}

 private:
  /// Above the tickets of the rows that were waiting when the join spilled.
  static constexpr std::uint64_t first_number = std::uint64_t{1} << 48;

  /// Watermarks that may pass once the rows before `end` have come out.
  struct Promise {
    std::uint64_t end = 0;
    std::vector<Watermark> watermarks;
  };

  Storage& storage_;
  const Slots slots_;
  Outlet* outlet_ = nullptr;
  std::uint64_t next_number_ = first_number;
  SortedRuns runs_;
  state::TapePtr held_;
  std::uint64_t held_results_ = 0;
  std::deque<Promise> promises_;
};

}  // namespace tenon::run
