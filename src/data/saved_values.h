#pragma once

#include "data/column.h"

// What `read_batch` gives is whole in itself, but only its reader knows what it should hold.
namespace tenon {

/// Whether columns of the two types can be gathered into one.
bool have_same_layout(const Type& a, const Type& b);

/// Throws Damaged unless there is a column, and all its values are ones that the type has.
void require_values_of(const Type& type, const Column* column);

}  // namespace tenon
