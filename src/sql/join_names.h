#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sql/relation.h"

// The names that a query has for the columns of a join's result.
namespace tenon::sql {

/// The position among a join's symbols of one column of each side.
using SymbolPair = std::array<std::size_t, 2>;

/// Whether every result has a row of this side.
bool is_always_there(const join::JoinType& type, join::Side side);

/// The columns that USING or NATURAL names. The first `left_count` symbols are the left side's.
std::vector<SymbolPair> shared_columns(const ast::Join& join, const Symbols& symbols, std::size_t left_count);

/// The columns of one name that are the same bound of each side's window.
std::vector<SymbolPair> shared_bounds(const Symbols& symbols, std::size_t left_count,
                                      const std::array<CarriedWindow, 2>& windows);

/// The window of a window join, from those of its sides.
CarriedWindow joined_window(const join::JoinType& type, const std::array<CarriedWindow, 2>& windows);

/// Leaves a side that is always missing out of `*`, and makes the bare name of each pair mean whichever of
/// the two is there. `*` gives a shared column once, and a shared bound for each side.
Symbols result_symbols(const join::JoinType& type, Symbols symbols, std::size_t left_count,
                       const std::vector<SymbolPair>& columns, const std::vector<SymbolPair>& bounds);

}  // namespace tenon::sql
