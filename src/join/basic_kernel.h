#pragma once

#include "join/emitter.h"
#include "join/kernel.h"

namespace tenon::join {

/// Says when a pass over all that is held has been paid for by the work done since the last one.
class SweepSchedule {
 public:
  void count(std::size_t rows) { credit_ += rows; }

  /// Asked once for each advance, which earns credit too, so that a small state is swept every time.
  bool is_due(std::size_t held, bool is_urgent) {
    credit_ += limits::chunk_rows / 4;
    if (!is_urgent && credit_ * 2 < held) return false;
    credit_ = 0;
    return true;
  }

 private:
  std::size_t credit_ = 0;
};

/// What the kernels of every family have: their rules, frontier, ledger and results.
class BasicKernel : public Kernel {
 public:
  explicit BasicKernel(const Setup& setup)
      : rules_(setup.rules),
        has_condition_(setup.has_condition),
        host_(*setup.host),
        ledger_(2, setup.observer),
        emitter_(setup.rules, *setup.host) {}

  void flush() final { emitter_.flush(); }
  Tally tally() const final {
    return {{ledger_.counts()[left], ledger_.counts()[right]}, emitter_.emitted()};
  }
  std::array<InputState, 2> inputs() const final { return {frontier_[left], frontier_[right]}; }

  void import_state(const Snapshot& snapshot) final {
    frontier_.advance(snapshot.inputs);
    for (const Side side : both_sides) ledger_[side] = snapshot.tally.counts[side];
    emitter_.resume_from(snapshot.tally.emitted);
    restore(snapshot.records);
  }

 protected:
  virtual void restore(std::span<const Record> records) = 0;

  /// Whether the rest of ON holds, for each pair. The answer lasts until the next call.
  const std::uint8_t* test(std::span<const RowId> left_rows, std::span<const RowId> right_rows) {
    holds_.resize(left_rows.size());
    if (!left_rows.empty()) host_.test(left_rows, right_rows, holds_.data());
    for (std::size_t i = 0; ledger_.observer() != nullptr && i < holds_.size(); ++i) {
      if (holds_[i] == 0) ledger_.observer()->refused(left_rows[i], right_rows[i]);
    }
    return holds_.data();
  }

  void count_late(Side side, RowId row, Time in_time_until) {
    ledger_.settle(side, row, Reason::late);
    host_.late(side, row, in_time_until);
  }

  /// Counts a late row, which matches nothing.
  void turn_away_late(Side side, RowId row, Time in_time_until, std::int64_t window = no_window) {
    count_late(side, row, in_time_until);
    if (rules_.on_late != OnLate::drop) emitter_.unmatched(side, row, window);
  }

  void settle_unmatched(Side side, RowId row, Reason reason, RowId nearest = no_row) {
    ledger_.settle(side, row, reason, nearest);
    emitter_.unmatched(side, row);
  }

  const Rules rules_;
  const bool has_condition_;
  Host& host_;
  Frontier frontier_{2};
  Ledger ledger_;
  Emitter emitter_;

 private:
  Buffer<std::uint8_t> holds_;
};

}  // namespace tenon::join
