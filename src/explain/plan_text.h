#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace tenon::explain {

struct PlanText {
  /// A tree for each sink, from the result down to the inputs.
  std::string tree;
  /// One for each step that would keep ever more of an endless input.
  std::vector<std::string> warnings;
};

/// It shows no option of a connector but its path, table or topic, since others may be secrets.
PlanText describe(const plan::Plan& plan);

}  // namespace tenon::explain
