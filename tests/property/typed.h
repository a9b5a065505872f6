#pragma once

#include "property/answer.h"
#include "property/scenario.h"

namespace tenon::property {

/// Without what only SQL has, such as primary keys and conditions on one side.
Scenario for_typed_library(Scenario scenario);

/// Builds the scenario as a pipeline over its Rows, and runs it.
Answer typed_answer(const Scenario& scenario);

}  // namespace tenon::property
