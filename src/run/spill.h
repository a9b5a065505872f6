#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "run/left_order.h"
#include "run/scatter.h"
#include "run/step_counts.h"

namespace tenon::run {

/// What a step is, apart from any operator that does its work.
struct StepIdentity {
  std::function<std::unique_ptr<Stateful>()> make;
  Context context;
  MemoryBudget::Account account = 0;
  bool goes_by_clock = false;

  Storage& storage() const { return context.storage; }
  /// Whether an operator that has been given so many rows and bytes should move them to disk. It does not
  /// help one that is large even when empty.
  bool is_crowded(const Stateful& step, std::uint64_t rows, std::uint64_t bytes) const;
};

/// A step whose state is on disk, divided by key into parts that each fit in memory. Input waits with its
/// part. A drain gives each part in turn to a new operator, which replays the input and so gives the answers
/// that the whole would have given. A part that proves too large is divided again.
///
/// It drains when the inputs end or are caught up, and in a backlog once that is worth reading the state for.
class Spill {
 public:
  /// All three outlive it.
  Spill(const StepIdentity& step, const KeyHasher& hasher, StepCounts& counts);

  /// Takes the step's state. `now` is its Division at that moment.
  Saver& begin(const Division& now, Outlet& outlet);

  void accept(std::size_t input, Batch batch, std::span<const std::uint32_t> hashes, Outlet& outlet);
  /// Its watermarks are those that a drain has moved, if there was one.
  Progress finish_step(std::span<const Progress> inputs, bool must_drain, Outlet& outlet);

  /// Whether no input waits, and the state has become small.
  bool may_return() const;
  void load_into(Stateful& step, Outlet& outlet) const;

  std::uint64_t state_rows() const;
  std::span<const std::uint64_t> queued_rows() const { return queued_rows_; }
  bool has_work() const;
  bool holds_results() const { return order_ && order_->holds_results(); }
  std::size_t allocated_bytes() const { return scatter_ ? scatter_->allocated_bytes() : 0; }

  /// After a step that settles.
  void save(state::Draft& draft);
  /// `needs` is for each input.
  void load(ByteReader& in, state::CheckpointFolder& folder, std::span<const Needs> needs);

 private:
  Scatter& scatter(Outlet& outlet);
  void date_versions(Batch& batch);
  void end_queued_step(std::span<const Progress> inputs, Outlet& outlet);
  bool is_drain_due(const Progress& inputs) const;
  std::optional<std::vector<Watermark>> drain(const Progress& inputs, Outlet& outlet);
  /// Returns the parts that it has been divided into, which still have their input, or none.
  std::vector<Part> replay(Part& part, Outlet& outlet);
  /// `step` has had the entries before `rest`, or is null if those are all of the tape.
  std::vector<Part> divide(const Part& part, Stateful* step, state::Tape::Reader rest, Outlet& outlet);
  void put_away(Stateful& step, Part& part, Outlet& outlet);

  const StepIdentity& step_;
  const KeyHasher& hasher_;
  const Division& division_;
  StepCounts& counts_;
  /// Stored rows give one answer however they are cut into steps, so a part may get many steps as one.
  const bool merges_steps_;

  std::vector<Part> parts_;
  std::optional<Scatter> scatter_;
  std::optional<LeftOrder> order_;
  Time greatest_version_ = start_of_time;
  /// For each input.
  std::vector<std::uint64_t> queued_rows_;

  /// The end of the last step that the parts have got, and how many have passed since.
  std::vector<Progress> queued_step_;
  std::int64_t merged_steps_ = 0;
  bool step_has_rows_ = false;
  bool has_time_moved_ = false;
  /// For each input, and then for all at once.
  std::vector<bool> has_been_caught_up_;
  /// By the wall clock.
  std::int64_t rests_until_ns_ = 0;
};

}  // namespace tenon::run
