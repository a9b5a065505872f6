#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "data/column.h"

namespace tenon::run {

/// What a run needs of an input.
struct Wanted {
  /// For each column of the plan's source. Computed columns are the engine's work, and are never wanted.
  std::vector<bool> columns;
  /// Whether to keep each row's text, so that a dead letter can show all of it.
  bool records = false;
};

struct BadRecord {
  std::uint64_t line = 0;
  /// The column, the value and what is wrong with it; not the place.
  std::string message;
  std::string text;
};

struct Decoded {
  /// The good rows, with a slot for each column of the plan's source.
  Batch batch;
  /// The line on which each of them starts, counting every line from 1.
  Buffer<std::uint64_t> lines;
  /// Their text, if it was wanted.
  ColumnPtr records;
  /// In the order of their lines.
  std::vector<BadRecord> bad;
};

/// Whole records that have been read and not yet decoded.
class Block {
 public:
  virtual ~Block() = default;

  /// Called once, on any thread, while other blocks of the partition are read and decoded.
  virtual Decoded decode() = 0;
};

/// A file, a pipe: rows in an order of their own. It outlives its blocks.
class Partition {
 public:
  virtual ~Partition() = default;

  /// As it stands in a place: `name:line`.
  virtual const std::string& name() const = 0;

  /// The bytes to read, roughly, or 0 if that is not known. It only guides the order of reading.
  virtual std::uint64_t size_hint() const = 0;

  /// The next records, about `bytes` of them and at least one, or null at the end. A pipe gives those that
  /// have arrived, and waits only if there are none. One thread at a time.
  virtual std::unique_ptr<Block> read(std::size_t bytes) = 0;

  /// Makes a `read` that waits, now or later, return null. Any thread.
  virtual void interrupt() {}

  /// A record's text as valid JSON: an object with all its fields where that can be made, else a string.
  /// Any thread, once a block has been read.
  virtual std::string record_as_json(std::string_view text) const = 0;
};

}  // namespace tenon::run
