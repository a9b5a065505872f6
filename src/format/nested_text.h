#pragma once

#include "data/column.h"

namespace tenon::format {

/// A nested column as strings of JSON. The string of a NULL may be any.
ColumnPtr as_json_text(const Column& nested, std::size_t rows);

}  // namespace tenon::format
