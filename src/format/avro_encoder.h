#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"
#include "data/column.h"

namespace tenon::format {

/// The schema of a record with these columns. Every field may be null, and is so by default, so that columns
/// can come and go under a registry's rules of compatibility. Throws a UsageError for a name that Avro
/// forbids.
std::string avro_schema_for(const Schema& columns, std::string_view record_name);

/// Appends one row in the binary encoding of that schema.
void append_avro_row(const Batch& batch, std::size_t row, Buffer<char>& out);

}  // namespace tenon::format
