#pragma once

#include "base/bytes.h"
#include "data/column.h"

// Batches as spills and checkpoints hold them. The readers throw Damaged.
namespace tenon {

void write_type(const Type& type, ByteWriter& out);
Type read_type(ByteReader& in);

/// With its types, and with the columns that it leaves out left out.
void write_batch(const Batch& batch, ByteWriter& out);
Batch read_batch(ByteReader& in);

}  // namespace tenon
