#pragma once

#include <string>

#include "run/report.h"

namespace tenon::cli {

/// What became of the rows, in a few lines for people.
std::string ledger_text(const run::Report& report, double seconds);

/// One sentence on the bad rows that were passed over, or nothing if there were none. `kept_in` is the
/// dead-letter file, or empty.
std::string bad_rows_note(const run::Report& report, const std::string& kept_in);

}  // namespace tenon::cli
