#pragma once

#include <utility>

#include "data/column.h"
#include "format/arrow_abi.h"

// Columns from and to Arrow's C data interface. Both ways they are copied.
namespace tenon::format {

/// Owns an ArrowSchema or an ArrowArray, unless whoever it is lent to takes it.
template <class Struct>
struct Released : Struct {
  Released() : Struct{} {}
  Released(Released&& other) noexcept : Struct(other) { other.release = nullptr; }
  Released& operator=(Released&&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

/// Binary values are read as hexadecimal text. Throws an Error for a type that has no counterpart.
Type import_type(const ArrowSchema& schema);
/// Throws an Error for a value that Tenon's type can't hold, with `column.size` as the number of its row.
void import_values(const ArrowSchema& schema, const ArrowArray& array, std::size_t first, std::size_t count,
                   Column& column);

/// Each as a struct with a field for each column.
Released<ArrowSchema> export_schema(const Schema& schema);
Released<ArrowArray> export_batch(const Batch& batch, const Schema& schema);

}  // namespace tenon::format
