#pragma once

#include <optional>

#include "run/rows.h"
#include "run/trail.h"

namespace tenon::run {

/// A partition as the sequencer sees it: its watermark, and the piece that its next rows come from.
class Cursor {
 public:
  /// Which rows get a stamp.
  enum class Stamping : std::uint8_t { none, late_rows, all_rows };

  Cursor(std::size_t its_partition, PartitionClock clock)
      : partition(its_partition), clock_(clock), clock_before_head_(clock) {}

  void take_in(Batch rows, bool are_live);
  /// Moves the watermark over the rows that were taken in. With `goes_whole`, they may only be chosen
  /// together if none is late.
  void observe(std::size_t time_column, Stamping stamping, bool goes_whole);
  void let_go();

  bool has_row() const { return next < head.rows; }
  /// The watermark before its next row.
  Watermark watermark() const;
  /// The watermark after the rows that it has taken in.
  Time reach() const { return clock_.watermark().time; }
  /// The watermark that it may announce while this is its next row: as far as the row will take it, so that a
  /// file which starts next year does not have to give its first row now.
  Time promise(std::size_t row) const;

  /// Whether a live row is behind the partition's watermark. It is judged by the join's as the last step left
  /// it, so the rows that moved that must go in an earlier step.
  bool is_behind(std::size_t row) const;
  /// How far, up to `end`, its rows can go in one step for that reason.
  std::size_t end_of_step(std::size_t end) const;

  /// What its clock has observed of the rows that have been given.
  PartitionClock::Memory clock_memory() const;

  std::size_t partition;
  Batch head;
  std::size_t next = 0;
  /// The head's number among the parts of the step that is being put together.
  std::optional<std::size_t> part;
  /// Whether it is past its stored rows.
  bool is_live = false;
  /// Whether it had nothing more to read after the head.
  bool catches_up = false;

  /// While it is caught up: since when, by the run's clock.
  std::int64_t resting_since_ns = 0;
  bool is_idle = false;

  /// In a run that has checkpoints.
  std::optional<Trail> trail;
  bool is_repeatable = true;

 private:
  bool has_time(std::size_t row) const;

  void observe_row(PartitionClock& clock, std::size_t row, bool is_timed) const;

  PartitionClock clock_;
  PartitionClock clock_before_head_;
  const Column* times_ = nullptr;
  /// The watermark before each row of the head; only before the first, if the head goes whole.
  Buffer<Time> before_;
  /// For live rows: what had moved each of those.
  Buffer<Origin> movers_;
};

}  // namespace tenon::run
