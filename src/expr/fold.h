#pragma once

#include <cassert>
#include <memory>
#include <vector>

#include "expr/accumulators.h"

namespace tenon::expr {

/// The rules of one aggregate. Its State starts empty, and never sees a NULL. A State that owns memory has
/// `heap_bytes()`, and a `clear()` that may keep it. Under FoldMethod::slide there are also `remove` and
/// `unmerge`.
template <class F>
concept Fold = requires(F fold, typename F::State state, const Column* values, FoldAnswers answers) {
  fold.add(state, values, std::size_t{}, Time{});
  fold.merge(state, state);
  fold.answer(state, answers);
};

template <Fold F>
class FoldAccumulators final : public Accumulators {
 public:
  explicit FoldAccumulators(F fold) : fold_(std::move(fold)) {}

  void run(const FoldWork& work, FoldAnswers answers) override {
    if (states_.size() < work.slots) states_.resize(work.slots);
    const bool has_nulls = work.values != nullptr && work.values->may_have_nulls();
    for (const FoldStep& step : work.steps) {
      const bool reads_row = step.op == FoldOp::add_row || step.op == FoldOp::remove_row;
      if (has_nulls && reads_row && work.values->is_null(step.source)) continue;
      State& target = states_[step.target];
      if constexpr (owns_memory) heap_bytes_ -= target.heap_bytes();
      apply(step, target, work, answers);
      if constexpr (owns_memory) heap_bytes_ += target.heap_bytes();
    }
  }

  std::size_t allocated_bytes() const override { return (states_.capacity() * sizeof(State)) + heap_bytes_; }

 private:
  using State = typename F::State;

  static constexpr bool owns_memory = requires(State state) { state.heap_bytes(); };

  void apply(const FoldStep& step, State& target, const FoldWork& work, FoldAnswers answers) {
    if (step.op == FoldOp::add_row) {
      fold_.add(target, work.values, step.source, work.times == nullptr ? 0 : work.times[step.source]);
    } else if (step.op == FoldOp::answer_and_clear || step.op == FoldOp::answer) {
      fold_.answer(target, answers);
      if (step.op == FoldOp::answer_and_clear) empty(target);
    } else if (step.op == FoldOp::add_partial) {
      fold_.merge(target, states_[step.source]);
    } else if (step.op == FoldOp::clear) {
      // Assigning an empty string would keep the old one's memory.
      std::destroy_at(&target);
      std::construct_at(&target);
    } else {
      remove(step, target, work);
    }
  }

  static void empty(State& state) {
    if constexpr (owns_memory) {
      state.clear();
    } else {
      state = {};
    }
  }

  void remove(const FoldStep& step, State& target, const FoldWork& work) {
    if constexpr (requires { fold_.unmerge(target, target); }) {
      if (step.op == FoldOp::remove_row) {
        fold_.remove(target, work.values, step.source);
      } else {
        fold_.unmerge(target, states_[step.source]);
      }
    } else {
      assert(!"only an aggregate that slides is asked to remove rows");
    }
  }

  F fold_;
  std::vector<State> states_;
  std::size_t heap_bytes_ = 0;
};

template <Fold F>
std::unique_ptr<Accumulators> accumulators_of(F fold) {
  return std::make_unique<FoldAccumulators<F>>(std::move(fold));
}

/// The counts, sums, averages and variances.
std::unique_ptr<Accumulators> make_number_accumulators(const Aggregate& aggregate);
/// Those that keep values of any type, and every DISTINCT form.
std::unique_ptr<Accumulators> make_value_accumulators(const Aggregate& aggregate);
std::unique_ptr<Accumulators> make_sketch_accumulators();

}  // namespace tenon::expr
