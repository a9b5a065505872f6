#pragma once

#include <optional>
#include <vector>

#include "plan/plan.h"

namespace tenon::job {

/// How a plan falls into one pipeline for each partition number.
struct Split {
  struct Input {
    /// Whether a pipeline reads only its own partition. It reads all of any other.
    bool is_split = false;
    /// The column whose value must decide a row's partition, if any step goes by one.
    std::optional<std::size_t> key;
    /// Whether the rows whose key is NULL must meet too.
    bool nulls_meet = false;
  };

  /// For each source.
  std::vector<Input> inputs;
};

/// `is_split` has an entry for each source. Throws a UsageError, with the reason, if the pipelines together
/// would not give the plan's answer.
Split split_plan(const plan::Plan& plan, const std::vector<bool>& is_split);

}  // namespace tenon::job
