#pragma once

#include <string_view>

#include "base/buffer.h"
#include "format/avro_schema.h"

namespace tenon::format {

/// Appends one value in Avro's binary encoding as JSON, on one line. From there columns are found by name and
/// read as their own types, which is all that schema evolution asks. Strings are not checked to be UTF-8.
///
/// Throws a BadMessage unless the bytes are exactly one value of the writer's type.
void append_avro_as_json(std::string_view bytes, const AvroType& writer, Buffer<char>& out);

}  // namespace tenon::format
