#pragma once

#include <compare>

#include "base/buffer.h"
#include "data/column.h"

namespace tenon {

/// The order of two values of one type. NULL equals NULL and comes last; NaN equals NaN and follows every
/// number; -0.0 equals 0.0; nested values go by their parts.
std::weak_ordering compare_values(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row);

/// Appends bytes that two values of one type share exactly when they compare equal. No value's bytes begin
/// with another's, so the parts of a key can stand one after another. Small numbers take few bytes.
void append_key_bytes(const Column& column, std::size_t row, Buffer<char>& out);

}  // namespace tenon
