#pragma once

#include "data/column.h"

namespace tenon::format {

/// The batch, with an apostrophe before any text that a spreadsheet would run as a formula.
Batch without_formulas(Batch batch, char decimal_mark);

}  // namespace tenon::format
