#pragma once

#include <atomic>
#include <optional>

#include "base/memory_budget.h"
#include "state/tape.h"

namespace tenon::run {

/// How state spills. None of it changes an answer.
struct Spilling {
  /// Into how many parts a step's keys go at first, and those of a part that does not fit.
  std::size_t parts = 32;
  std::size_t subparts = 8;
  /// If set, so many rows crowd a step, whatever memory they take.
  std::optional<std::uint64_t> after_rows;
};

/// Where the steps of one run keep their state.
struct Storage {
  MemoryBudget budget;
  /// For what a checkpoint may name, and for what it never does.
  state::Shelf& shelf;
  state::Shelf& scratch;
  Spilling spilling;
  bool has_checkpoints = false;
  std::atomic<std::uint64_t> spilled_bytes = 0;
};

}  // namespace tenon::run
