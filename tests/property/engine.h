#pragma once

#include <cstdint>
#include <limits>

#include "property/answer.h"
#include "property/scenario.h"

namespace tenon::property {

/// Compiles the scenario's script and runs it, with its files and its results in memory.
Answer engine_answer(const Scenario& scenario,
                     std::uint64_t memory_bytes = std::numeric_limits<std::uint64_t>::max());

}  // namespace tenon::property
