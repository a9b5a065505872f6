#pragma once

#include <optional>
#include <string>

#include "data/column.h"
#include "stores/database.h"

// PostgreSQL's types, and values as it reads them.
namespace tenon::stores {

/// The type that holds the values of one that `format_type` names so. What has no better one is text.
Type type_of_postgres(std::string_view native_type, int modifier);
std::string postgres_type(const Type& type);

/// The type in which to compare a key with a column.
std::string key_type(const TableColumn& column);

/// A `text[]` of the keys from `first` to before `end`. One that is sure to be no value of the column's type
/// is NULL, as is one that `is_left_out` has.
std::string key_array(const Column& keys, const TableColumn& column, std::size_t first, std::size_t end,
                      const std::vector<bool>& is_left_out);
/// A `text[]` of values for a column. Throws a Failure for one that PostgreSQL can't hold.
std::string value_array(const Column& values, const TableColumn& column);

}  // namespace tenon::stores
