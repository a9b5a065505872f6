#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/catalog.h"
#include "plan/plan.h"

namespace tenon::job {

/// What a job keeps in its checkpoints, so that a later run can make the same plan.
struct JobNote {
  std::string script;
  /// Every column whose type was inferred, since a file that has grown may show another.
  std::vector<plan::Retype> types;

  static JobNote of(std::string script, const plan::Plan& plan);
  /// Throws Damaged.
  static JobNote read(std::string_view text);
  std::string text() const;
};

}  // namespace tenon::job
