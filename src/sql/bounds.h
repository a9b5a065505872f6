#pragma once

#include <cstddef>

#include "base/limits.h"

/// What follows from `limits::sql_nesting`, and what keeps a short script from growing without end when
/// views, aliases and shorthand are spelled out.
namespace tenon::sql::bounds {

inline constexpr std::size_t expression_parts = 1'000'000;
/// A typed expression also holds conversions.
inline constexpr std::size_t expression_depth = 3 * limits::sql_nesting;
inline constexpr std::size_t type_fields = 10 * limits::columns;
/// The steps from an input to an output. One query may need several.
inline constexpr std::size_t plan_depth = 4 * limits::sql_nesting;
inline constexpr std::size_t plan_steps = 50'000;

// The work of checking a script grows faster than each of these.
/// Streams, views, sinks and the queries of WITH.
inline constexpr std::size_t names = 10'000;
/// In one WITH or SETTINGS.
inline constexpr std::size_t options = 1000;
/// Those of all queries together.
inline constexpr std::size_t result_columns = 100 * limits::columns;
/// The search for faults ends there.
inline constexpr std::size_t faults = 100;

}  // namespace tenon::sql::bounds
