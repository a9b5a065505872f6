#pragma once

#include <span>

#include "run/state_tape.h"

// A checksum shows that a tape is as it was written, not that this step wrote it. To require is to throw
// Damaged otherwise.
namespace tenon::run {

/// Requires the slots of a node's batch, with values of the schema in those that are needed. A needed column
/// may be left out only if it `is_made_later`.
void require_rows(
    const Batch& rows, const Schema& schema, const Needs& needs,
    FunctionRef<bool(std::size_t column)> is_made_later = [](std::size_t /*column*/) { return false; });

/// A reading of the run's clock, which starts near 0, and to which spans are added.
void require_clock(std::int64_t now_ns);

/// They may be null.
void require_stamps(const Column* stamps);

/// Checks the entries of one step's tape, in their order. The step checks its state as it loads that.
class TapeCheck {
 public:
  /// `needs` is for each input. Both outlive it.
  TapeCheck(const Context& context, std::span<const Needs> needs)
      : context_(context), needs_(needs), seen_(needs.size() + 1) {}

  void require(const TapeEntry& entry);
  void require_all(state::Tape& tape);

 private:
  const Context& context_;
  std::span<const Needs> needs_;
  bool has_had_head_ = false;
  bool has_left_state_ = false;
  /// For the state and then each input: the first column that has come in each slot.
  std::vector<std::vector<ColumnPtr>> seen_;
};

}  // namespace tenon::run
