#pragma once

#include <string>
#include <vector>

#include "explain/joins.h"

namespace tenon::explain {

/// What is known of one input of a step before the run.
struct InputFacts {
  bool is_endless = false;
  /// Whether the step's time has a watermark there.
  bool has_watermark = false;
};

struct StepText {
  std::string title;
  /// Each with its label.
  std::vector<std::pair<std::string, std::string>> details;
  /// If it keeps ever more of an endless input: what would bound that.
  std::string unbounded;
};

StepText describe(const JoinView& join, const std::vector<InputFacts>& inputs);
std::string windows_text(const join::Windows& windows, const Type& time_type);

}  // namespace tenon::explain
