#pragma once

#include <cstdint>
#include <string>

#include "property/answer.h"
#include "property/scenario.h"

// A scenario run with checkpoints on a disk that fails. The seed decides how often checkpoints are taken,
// whether state spills, whether the results go to a file or to a server's transactions, and what a crash
// loses. Both return what is wrong with the answer in the end, or nothing.
namespace tenon::property {

/// For each change that an undisturbed run makes to its disk or its server: one run that fails there, and one
/// that resumes.
std::string crash_at_every_change(const Scenario& scenario, const Answer& expected, std::uint32_t seed);

/// One job whose runs crash, fill their disk, are stopped or rebuild, until one of them finishes.
std::string crash_again_and_again(const Scenario& scenario, const Answer& expected, std::uint32_t seed);

}  // namespace tenon::property
