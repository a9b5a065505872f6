#pragma once

#include <bit>
#include <cassert>
#include <memory>
#include <vector>

#include "expr/accumulators.h"

namespace tenon::expr {

/// The rules of one aggregate. Its State starts empty, and never sees a NULL. A State that owns memory has
/// `heap_bytes()`, a `clear()` that may keep it, `save` and `load`. Checkpoints have any other as its bytes,
/// so it has no padding. Under FoldMethod::slide there are also `remove` and `unmerge`.
///
/// It gives an answer by `answer(state, answers)`, unless it is a WordFold.
template <class F>
concept Fold = requires(F fold, typename F::State state, const Column* values) {
  fold.add(state, values, std::size_t{}, Time{});
  fold.merge(state, state);
};

/// One whose answer is a word or NULL, and can't fail. Many such answers are written without a jump, so
/// `value` is also asked of a state that has none.
template <class F>
concept WordFold = requires(F fold, typename F::State state) {
  fold.has_value(state);
  requires sizeof(fold.value(state)) == sizeof(std::uint64_t);
};

template <Fold F>
class FoldAccumulators final : public Accumulators {
 public:
  explicit FoldAccumulators(F fold) : fold_(std::move(fold)) {}

  void run(const FoldWork& work, FoldAnswers answers) override {
    if (states_.size() < work.slots) states_.resize(work.slots);
    const Column* values = work.values;
    const bool has_nulls = values != nullptr && values->may_have_nulls();
    State* states = states_.data();
    for (const FoldStep step : work.steps) {
      State& target = states[step.target];
      if (step.op == FoldOp::add_row) {
        if (has_nulls && values->is_null(step.source)) continue;
        const Time time = work.times == nullptr ? 0 : work.times[step.source];
        change(target, [&] { fold_.add(target, values, step.source, time); });
      } else if (step.op == FoldOp::add_partial) {
        change(target, [&] { fold_.merge(target, states[step.source]); });
      } else if (step.op == FoldOp::answer_first) {
        answer_and_clear({states, step.source}, answers);
      } else if (step.op == FoldOp::answer_and_clear) {
        answer_and_clear({&target, 1}, answers);
      } else if (step.op == FoldOp::answer) {
        answer({&target, 1}, answers);
      } else if (step.op == FoldOp::clear) {
        change(target, [&] { renew(target); });
      } else {
        change(target, [&] { remove(step, target, work); });
      }
    }
  }

  std::size_t allocated_bytes() const override { return (states_.capacity() * sizeof(State)) + heap_bytes_; }

  void save(std::uint32_t slot, ByteWriter& out) const override {
    const State none{};
    const State& state = slot < states_.size() ? states_[slot] : none;
    if constexpr (owns_memory) {
      state.save(out);
    } else {
      out.raw({reinterpret_cast<const char*>(&state), sizeof(state)});
    }
  }

  void merge_saved(std::uint32_t slot, ByteReader& in) override {
    if (states_.size() <= slot) states_.resize(slot + 1);
    State saved{};
    if constexpr (owns_memory) {
      saved.load(in);
    } else {
      std::memcpy(static_cast<void*>(&saved), in.raw(sizeof(saved)).data(), sizeof(saved));
      if constexpr (std::is_integral_v<State>) require_saved_count(saved);
      if constexpr (requires { std::int64_t{saved.count}; }) require_saved_count(saved.count);
    }
    change(states_[slot], [&] { fold_.merge(states_[slot], saved); });
  }

 private:
  using State = typename F::State;

  static constexpr bool owns_memory = requires(State state) { state.heap_bytes(); };

  template <class Change>
  void change(State& state, Change apply) {
    if constexpr (owns_memory) heap_bytes_ -= state.heap_bytes();
    apply();
    if constexpr (owns_memory) heap_bytes_ += state.heap_bytes();
  }

  void answer(std::span<State> states, FoldAnswers answers) {
    if constexpr (WordFold<F>) {
      append_words(states, answers.column);
    } else {
      for (State& state : states) fold_.answer(state, answers);
    }
  }

  void answer_and_clear(std::span<State> states, FoldAnswers answers) {
    answer(states, answers);
    for (State& state : states) change(state, [&] { empty(state); });
  }

  void append_words(std::span<const State> states, Column& out) const {
    std::size_t row = out.size;
    auto* words = out.resize<std::uint64_t>(row + states.size());
    const F fold = fold_;
    while (!states.empty()) {
      const std::size_t count = std::min(states.size(), 64 - (row % 64));
      std::uint64_t nulls = 0;
      for (const State& state : states.first(count)) {
        const std::uint64_t is_null = fold.has_value(state) ? 0 : 1;
        nulls |= is_null << (row % 64);
        words[row++] = std::bit_cast<std::uint64_t>(fold.value(state)) & (is_null - 1);
      }
      states = states.subspan(count);
      if (nulls == 0) continue;
      out.validity.resize((row + 63) / 64, ~std::uint64_t{0});
      out.validity.back() &= ~nulls;
    }
  }

  // Assigning an empty string would keep the old one's memory.
  static void renew(State& state) {
    std::destroy_at(&state);
    std::construct_at(&state);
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
        if (!work.values->is_null(step.source)) fold_.remove(target, work.values, step.source);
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
