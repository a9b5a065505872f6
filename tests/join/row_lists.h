#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "join/fold_tape.h"

namespace tenon::join {

/// Accumulators of one measure that keep the names of their rows, so that an answer shows what it saw.
class RowLists {
 public:
  using List = std::vector<RowId>;

  /// Returns the answers.
  std::vector<List> run(std::span<const FoldStep> steps, std::span<const RowId> rows) {
    std::vector<List> answers;
    for (const FoldStep& step : steps) {
      if (step.op == FoldOp::answer_first) {
        for (std::uint32_t i = 0; i < step.source; ++i) answers.push_back(std::exchange(slot(i), {}));
        continue;
      }
      List source;
      if (step.op == FoldOp::add_row || step.op == FoldOp::remove_row) source = {rows[step.source]};
      if (step.op == FoldOp::add_partial || step.op == FoldOp::remove_partial) source = slot(step.source);
      List& target = slot(step.target);
      if (step.op == FoldOp::add_row || step.op == FoldOp::add_partial) {
        target.insert(target.end(), source.begin(), source.end());
      } else {
        for (const RowId row : source) EXPECT_EQ(std::erase(target, row), 1U);
      }
      if (step.op == FoldOp::answer || step.op == FoldOp::answer_and_clear) answers.push_back(target);
      if (step.op == FoldOp::clear || step.op == FoldOp::answer_and_clear) target.clear();
    }
    return answers;
  }

  List& slot(std::size_t number) {
    if (number >= slots_.size()) slots_.resize(number + 1);
    return slots_[number];
  }
  bool is_empty() const { return std::ranges::all_of(slots_, &List::empty); }

 private:
  std::vector<List> slots_;
};

}  // namespace tenon::join
