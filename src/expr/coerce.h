#pragma once

#include <span>

#include "expr/expr.h"

// Which conversions happen without being asked for.
namespace tenon::expr {

inline bool is_constant(const Expr& expression) { return expression.form == Expr::Form::constant; }
/// A constant that is not NULL.
inline bool is_literal(const Expr& expression) {
  return is_constant(expression) && !expression.value->is_null(0);
}
inline bool is_string_literal(const Expr& expression) {
  return is_literal(expression) && expression.type.kind() == Kind::string;
}

/// A cast to a type that holds the value, left out if the value is already held that way.
ExprPtr widen(ExprPtr value, const Type& type);

/// What a string literal spells in the family of a type, with every digit that it has.
ExprPtr read_literal(const ExprPtr& literal, const Type& family);

/// A constant in another type, if it keeps its value there; else the expression as it is.
ExprPtr adopt_type(const ExprPtr& expression, const Type& type);

/// Converts the values to the one type that holds them all. `what` names them in an error.
Type unify(std::span<ExprPtr* const> values, std::string_view what);
Type unify(std::vector<ExprPtr>& values, std::string_view what);

/// Readies a value to be compared with values of another type: a constant takes that type if it can. Returns
/// the type in which they compare exactly, or throws a TypeError.
Type prepare_comparison(ExprPtr& value, const Type& other);
Type prepare_comparison(ExprPtr& a, ExprPtr& b);

/// The values, held as a type that `prepare_comparison` gave holds them.
ColumnPtr as_comparable(const ColumnPtr& values, const Type& type);

}  // namespace tenon::expr
