#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "expr/accumulators.h"
#include "join/fold_tape.h"
#include "run/operator.h"

namespace tenon::run {

/// A batch of results in the making.
struct AggregateAnswers {
  Batch batch;
  std::vector<expr::RowError> errors;
};

/// The aggregates over one input, with accumulators for each shard. Shards may work at the same time.
class Aggregator {
 public:
  struct Wanted {
    expr::Aggregate aggregate;
    /// Its column in the results.
    std::size_t column = 0;
    Time length = 0;
  };

  Aggregator(std::vector<Wanted> wanted, std::size_t shards);

  /// The expressions whose values it needs of each row.
  const std::vector<expr::ExprPtr>& arguments() const { return arguments_; }
  const std::vector<join::Measure>& measures() const { return measures_; }
  bool depends_on_arrival() const;
  bool can_overflow() const;

  /// Runs the same steps, which give no answers, for every aggregate.
  void update(std::size_t shard, expr::FoldWork work, std::span<const ColumnPtr> arguments);
  /// `arguments`: their values in the tape's rows.
  void run(std::size_t shard, const join::FoldTape& tape, std::span<const ColumnPtr> arguments,
           AggregateAnswers& answers);

  /// One slot of every aggregate, as a text.
  void save(std::size_t shard, std::uint32_t slot, Column& out) const;
  void merge_saved(std::size_t shard, std::uint32_t slot, std::string_view saved);
  /// The aggregates, for a Fit; and how far each looks back.
  std::string signature() const;
  std::string lengths() const;

  std::size_t allocated_bytes() const;

 private:
  struct Item {
    Wanted wanted;
    std::optional<std::size_t> argument;
    std::size_t measure = 0;
    std::vector<std::unique_ptr<expr::Accumulators>> shards;

    const Column* values(std::span<const ColumnPtr> arguments) const;
  };

  std::vector<Item> items_;
  std::vector<expr::ExprPtr> arguments_;
  std::vector<join::Measure> measures_;
};

/// Gives the answers, with the other columns of their rows. Those that failed are reported.
void emit_answers(AggregateAnswers answers, std::function<Batch()> others, Problems& problems,
                  Outlet& outlet);

}  // namespace tenon::run
