#pragma once

#include <string>

#include "run/engine.h"
#include "run/report.h"

namespace tenon::cli {

/// Each ends with a line end.
std::string report_json(const run::Report& report, double seconds);
/// For `--log-format json`. Each ends its line.
std::string log_line(std::string_view level, std::string_view message);
std::string ledger_log_line(const run::Report& report, double seconds);

}  // namespace tenon::cli
