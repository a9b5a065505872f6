#pragma once

#include <string>
#include <string_view>

#include "expr/expr.h"

// A short way to write expressions, since this layer knows no SQL.
//
//     +(1, abs(-2))             every operator is written as a call
//     '2025-01-01'::DATE        CAST
//     'x'?:INT                  TRY_CAST
//     #'%Y'                     a literal that is a constant even when the others are columns
//     $0::BIGINT                a column
namespace tenon::expr {

ExprPtr parse(std::string_view notation);
Type parse_type(std::string_view name);

/// A value as a SQL literal.
std::string shown(const Column& column, std::size_t row);

/// Checks each line `expression => value`, or `expression => error: words of the message`. It is run with its
/// literals as constants, and again with them as columns that have NULLs in other rows.
void check_cases(std::string_view table);

}  // namespace tenon::expr
