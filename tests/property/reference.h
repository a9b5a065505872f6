#pragma once

#include "property/answer.h"
#include "property/scenario.h"

namespace tenon::property {

/// What the rules say that a scenario gives. It shares no code with the engine, releases nothing, and takes
/// one row at a time.
Answer reference_answer(const Scenario& scenario);

}  // namespace tenon::property
