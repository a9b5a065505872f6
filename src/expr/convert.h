#pragma once

#include <optional>
#include <vector>

#include "base/function_ref.h"
#include "data/column.h"

// Columns from one type to another.
namespace tenon::expr {

/// Whether columns of the two types hold equal values as equal bits, so that one can stand for the other.
bool same_representation(const Type& a, const Type& b);

/// For each field of `to`, the field of `from` that fills it, if any. Fields go by name if `to` has all of
/// `from`'s names, else by position. Nothing if a field would be lost, or would land under another's name.
std::optional<std::vector<std::optional<std::size_t>>> field_sources(const Type& from, const Type& to);

enum class Converts : std::uint8_t { never, sometimes, always };
Converts converts(const Type& from, const Type& to);

/// A value, or a part of a nested one, that does not convert becomes NULL, and `failed` gets its row. Besides
/// what `converts` allows, `to` may be what `comparison_type` gave.
ColumnPtr convert(const ColumnPtr& from, const Type& to, FunctionRef<void(std::size_t row)> failed);

/// Why these keys cannot be those of one map, or nothing.
std::string_view key_problem(const Column& keys, std::size_t begin, std::size_t end);

/// Appends a value as CAST to STRING spells it.
void append_as_text(const Column& column, std::size_t row, std::string& out);

}  // namespace tenon::expr
