#pragma once

#include <cstdint>
#include <limits>

#include "property/answer.h"
#include "property/scenario.h"
#include "run/storage.h"

namespace tenon::property {

struct Memory {
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  run::Spilling spilling;
  /// If it is set, it is told what was written to disk.
  std::uint64_t* spilled_bytes = nullptr;
};

/// Compiles the scenario's script and runs it, with its files, its results and its spills in memory.
Answer engine_answer(const Scenario& scenario, const Memory& memory = {});

}  // namespace tenon::property
