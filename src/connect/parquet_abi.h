#pragma once

#include <cstddef>
#include <cstdint>

#include "format/arrow_abi.h"

// What passes between Tenon and its Parquet module, which is built apart from it, against any Apache Arrow.
// A function that can fail returns null, or a message that lasts until its thread's next call.
extern "C" {

struct TenonParquet {
  static constexpr int current_version = 1;
  /// Returns whether it has written the bytes.
  using Write = bool (*)(void* context, const char* bytes, std::size_t size);

  int version;

  /// Gives the schema of all the file's columns, and its number of rows.
  const char* (*open)(const char* path, void** reader, ArrowSchema* schema, std::int64_t* rows);
  /// Once, before the first read: the numbers of the columns to read, in ascending order.
  const char* (*choose)(void* reader, const int* columns, std::size_t count, std::int64_t batch_rows);
  /// At the end it leaves the batch released.
  const char* (*read)(void* reader, ArrowArray* batch);
  void (*close_reader)(void* reader);

  /// These two take the structs that they are given.
  const char* (*create)(ArrowSchema* schema, Write write, void* context, void** writer);
  const char* (*append)(void* writer, ArrowArray* batch);
  const char* (*finish)(void* writer);
  void (*close_writer)(void* writer);
};

const TenonParquet* tenon_parquet();
}
