#pragma once

#include <string>

#include "run/engine.h"
#include "run/report.h"

namespace tenon::cli {

/// Each ends with a line end.
std::string report_json(const run::Report& report, double seconds);
std::string dead_letter_line(const run::DeadLetter& letter);

}  // namespace tenon::cli
