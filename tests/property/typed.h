#pragma once

#include "property/answer.h"
#include "property/scenario.h"

namespace tenon::property {

/// Without what only SQL has, such as primary keys and conditions on one side.
Scenario for_typed_library(Scenario scenario);

/// Builds the scenario as a pipeline over its Rows, and runs it.
Answer typed_answer(const Scenario& scenario);
/// Likewise, but it crashes a few times, each soon after a checkpoint, and resumes. The seed says where.
Answer resumed_typed_answer(const Scenario& scenario, unsigned seed);

}  // namespace tenon::property
