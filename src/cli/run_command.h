#pragma once

#include "cli/arguments.h"

namespace tenon::cli {

/// `tenon run`. Throws a UsageError if the command or the script is wrong, and an Error if the run fails.
void run_command(const RunArguments& arguments);

}  // namespace tenon::cli
