#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "join/fold_tape.h"
#include "join/rules.h"

// What goes into an aggregate join, and what comes out.
namespace tenon::join {

struct AggregateRules {
  /// For each branch. None is longer than `length`.
  std::vector<std::vector<Measure>> measures;
  Time length = 0;
  Slices slices;
  bool single_sided = false;
  Wait wait = Wait::caught_up;
  OnLate on_late = OnLate::unmatched;

  std::size_t branches() const { return measures.size(); }
  bool gives_results(std::size_t branch) const { return branch == 0 || !single_sided; }
};

/// Some results of one shard, which has accumulators of its own. The front end must run the tapes at once,
/// even if there are no tickets. Each measure then has one answer for each ticket, in the same order.
struct AggregateResults {
  std::size_t shard = 0;
  std::span<const RowId> tickets;
  /// Those of the tickets' rows.
  std::span<const Key> keys;
  std::span<const Time> times;
  /// For each branch.
  std::span<const FoldTape> tapes;
};

using DeliverAggregates = FunctionRef<void(const AggregateResults&)>;

/// One piece of an aggregate join's state, in a form that suits any number of shards.
struct AggregateRecord {
  enum class Stage : std::uint8_t {
    waiting,  ///< A row that has not had its turn.
    alone,    ///< A row that sees only itself, and has not had its result.
    held,     ///< A row that later results may see.
    slice,    ///< The partial aggregates of several such rows.
  };

  Stage stage = Stage::waiting;
  std::size_t branch = 0;
  Key key = 0;
  Time time = 0;
  /// The row; for a slice, the slot of its accumulators.
  RowId handle = no_row;
  RowId ticket = no_row;
  std::uint32_t rows = 1;
  /// How many of the held rows the ledger has yet to count.
  std::uint32_t unseen = 0;
};

}  // namespace tenon::join
