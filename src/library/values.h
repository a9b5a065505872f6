#pragma once

#include <string>

#include "data/column.h"
#include "tenon/sql.h"

// Between a program's values and columns.
namespace tenon::detail {

/// The SQL type that holds a T as it is.
template <class T>
Type type_of() {
  if (std::is_same_v<T, bool>) return Type::boolean();
  if (std::is_integral_v<T>) return Type::integer(64, std::is_signed_v<T>);
  if (std::is_same_v<T, double>) return Type::real();
  if (std::is_same_v<T, std::string_view>) return Type::string();
  if (std::is_same_v<T, MicrosecondTime>) return Type::timestamp(6);
  if (std::is_same_v<T, Timestamp>) return Type::timestamp(9);
  return std::is_same_v<T, Duration> ? Type::interval() : Type();
}

/// Returns what is wrong with the value, if it could not be appended.
std::string append_value(Column& column, const SqlValue& given);

/// As CAST would. Throws an Error that says which value of the named column does not convert.
ColumnPtr converted(const ColumnPtr& column, const Type& type, std::string_view name);

}  // namespace tenon::detail
