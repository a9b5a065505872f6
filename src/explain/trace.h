#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "base/memory_budget.h"
#include "explain/keys.h"
#include "join/key_table.h"
#include "run/witness.h"
#include "sql/row_condition.h"

namespace tenon::explain {

/// A row of a source, or a result of a join. Its number is its origin in the run; 0 is none.
struct Lineage {
  /// For a row of a source.
  Origin place = 0;
  /// For a result.
  std::array<std::uint32_t, 2> parents{};
  std::uint32_t join = 0;
  /// The condition picks it.
  bool is_picked = false;
  /// It, or a row that it was made from.
  bool has_picked = false;
  bool is_written = false;
};

/// A row on one side of one join, and what the kernel decided.
struct Visit {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  Time time = 0;
  std::uint32_t row = 0;
  std::uint32_t key = 0;
  /// Among the other side's visits: the one that it matched, only just missed, or failed the condition with.
  std::uint32_t partner = none;
  join::Reason reason = join::Reason::no_partner;
  std::uint8_t flags = 0;
  bool is_decided = false;
  bool was_refused = false;
};

/// Writes down what a join's kernel says.
class JoinTrace final : public join::Observer {
 public:
  explicit JoinTrace(JoinView its_join)
      : join(its_join), keys(join), visits(join.sides.size()), by_id_(join.sides.size()) {}

  void add(const run::JoinArrivals& arrivals, const Origin* rows);
  void decided(const join::Decision& decision) override;
  void refused(join::RowId left_row, join::RowId right_row) override;

  const JoinView join;
  KeyBook keys;
  /// For each side, in the order of arrival.
  std::vector<std::deque<Visit>> visits;

 private:
  std::uint32_t position(std::size_t side, join::RowId id);

  std::vector<join::KeyTable<std::uint32_t>> by_id_;
};

/// The rows that stand on a line of any of an input's partitions.
struct InputLine {
  std::string input;
  std::uint64_t line = 0;
};

/// All that happened to all the rows of a run.
class Trace final : public run::Tracer {
 public:
  /// The plan outlives it. Past the limit, it stops the run with an Error.
  Trace(const plan::Plan& plan, sql::RowConditions picks, std::optional<InputLine> picked_line,
        std::uint64_t memory_bytes);

  const std::deque<Lineage>& rows() const { return rows_; }
  const std::deque<JoinTrace>& joins() const { return joins_; }
  /// Only for a row that has a picked one in it; else null.
  const std::string* why_late(std::uint32_t row) const;

  std::span<const expr::ExprPtr> conditions(plan::NodeId node) const override;
  join::Observer& observer(std::size_t join) override { return joins_[join]; }
  ColumnPtr read(plan::NodeId scan, const Batch& rows) override;
  ColumnPtr joined(std::size_t join, const Column* left_origins, const Column* right_origins,
                   std::size_t rows) override;
  void arrived(const run::JoinArrivals& arrivals) override;
  void late(Origin row, const std::string& why) override;
  void written(const Column& origins) override;
  Origin place_of(Origin row) const override;

 private:
  Origin add(const Lineage& row);
  void pick(plan::NodeId node, const Batch& batch, const Origin* rows);
  void charge(std::uint64_t bytes);

  const plan::Plan& plan_;
  const sql::RowConditions picks_;
  const std::optional<InputLine> picked_line_;
  std::deque<Lineage> rows_{1};
  std::deque<JoinTrace> joins_;
  std::unordered_map<std::uint32_t, std::string> why_late_;
  MemoryBudget budget_;
  MemoryBudget::Account account_;
  std::uint64_t bytes_ = 0;
};

}  // namespace tenon::explain
