#pragma once

#include <string>
#include <string_view>

#include "data/column.h"

// Values as text, one at a time, for CAST, literals and messages. The readers and writers of files follow
// the same rules through the same routines.
namespace tenon {

/// Appends the value that the text spells in the column's type, which is not nested. Returns false, and
/// appends nothing, if it spells none or one out of the type's range. Spaces around a value that is not a
/// string are ignored. Times are ISO 8601, and UTC unless they have an offset.
bool append_parsed(Column& column, std::string_view text);

/// The value as CSV has it, unquoted; a nested value as JSON; NULL as `NULL`.
std::string value_text(const Column& column, std::size_t row);

/// Appends the value as JSON.
void append_json(const Column& column, std::size_t row, Buffer<char>& out);

}  // namespace tenon
