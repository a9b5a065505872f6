#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/fold_step.h"
#include "join/arrivals.h"

namespace tenon::join {

/// Aggregates of one input that look back equally far, and can follow the same steps.
struct Measure {
  Time length = 0;
  FoldMethod method = FoldMethod::merge;
  /// Whether an answer is as large as its range, as a list is.
  bool is_bulky = false;

  bool operator==(const Measure&) const = default;
};

/// Where ranges may start: anywhere, or only where a slice does.
struct Slices {
  std::optional<Time> size;

  Time first_of(Time time) const {
    return size && is_finite(time) ? saturate(Int128{floor_div(time, *size)} * *size) : time;
  }
  Time last_of(Time time) const { return size ? shifted(first_of(time), *size - 1) : time; }
  Time range_start(Time end, Time length) const { return first_of(shifted(end, -length)); }
};

/// The steps that a front end has yet to run on the accumulators of one input: a list for each measure.
/// The measures share the numbers of their rows and slots.
class FoldTape {
 public:
  /// The first slots are those in which answers are put together. They are empty between answers.
  static constexpr std::uint32_t scratch_slots = 256;
  static constexpr std::uint32_t scratch = 0;

  FoldTape(std::span<const Measure> measures, Slices slices) : slices_(slices) {
    for (const Measure& measure : measures) tracks_.push_back({measure, {}});
  }

  struct Track {
    Measure measure;
    Buffer<FoldStep> steps;
  };

  std::span<Track> tracks() { return tracks_; }
  std::span<const Track> tracks() const { return tracks_; }
  const Slices& slices() const { return slices_; }
  /// What the steps mean by their rows' numbers.
  std::span<const RowId> rows() const { return rows_; }
  std::size_t slots() const { return slots_; }

  std::uint32_t number(RowId row) {
    rows_.push_back(row);
    return static_cast<std::uint32_t>(rows_.size() - 1);
  }

  /// Numbers several rows, which the caller writes, from `rows().size()` on.
  RowId* number_next(std::size_t count) {
    rows_.resize(rows_.size() + count);
    return rows_.end() - count;
  }

  /// An empty slot.
  std::uint32_t take_slot() {
    if (free_slots_.empty()) return slots_++;
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }
  /// For a slot that only one measure has used.
  void free_slot(std::uint32_t slot, Track& track) {
    track.steps.push_back({FoldOp::clear, slot});
    free_slots_.push_back(slot);
  }
  void free_slot(std::uint32_t slot) {
    for (Track& track : tracks_) track.steps.push_back({FoldOp::clear, slot});
    free_slots_.push_back(slot);
  }

  /// Counts values that the answers will hold.
  void weigh(std::size_t values) { weight_ += values; }
  /// Whether it should be run now, before it or its answers outgrow the cache.
  bool is_full() const {
    return weight_ >= most_values ||
           std::ranges::any_of(tracks_, [](const Track& track) { return track.steps.size() >= most_steps; });
  }
  void rewind() {
    for (Track& track : tracks_) track.steps.clear();
    rows_.clear();
    weight_ = 0;
  }

  std::size_t allocated_bytes() const {
    std::size_t bytes = rows_.allocated_bytes() + free_slots_.allocated_bytes();
    for (const Track& track : tracks_) bytes += track.steps.allocated_bytes();
    return bytes;
  }

 private:
  static constexpr std::size_t most_steps = std::size_t{1} << 15;
  static constexpr std::size_t most_values = std::size_t{1} << 20;

  std::vector<Track> tracks_;
  Slices slices_;
  Buffer<RowId> rows_;
  Buffer<std::uint32_t> free_slots_;
  std::uint32_t slots_ = scratch_slots;
  std::size_t weight_ = 0;
};

}  // namespace tenon::join
