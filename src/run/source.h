#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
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
  /// The line on which each of them starts, counting every line from 1; or its offset, or its number.
  Buffer<std::uint64_t> lines;
  /// Their text, if it was wanted.
  ColumnPtr records;
  /// In the order of their lines.
  std::vector<BadRecord> bad;
  /// BOOLEAN, for a source that `changes`: true for a delete. It may be null if there is none.
  ColumnPtr deletes;
};

/// Whole records that have been read and not yet decoded.
class Block {
 public:
  virtual ~Block() = default;

  /// Called once, on any thread, while other blocks of the partition are read and decoded.
  virtual Decoded decode() = 0;
};

/// What is left of a partition after a read.
enum class Supply : std::uint8_t {
  /// There is more, or may be: it is on its way, or the connection is lost.
  backlog,
  /// There is nothing more at this moment.
  caught_up,
  ended,
};

struct Read {
  std::unique_ptr<Block> block;
  Supply supply = Supply::backlog;
  /// Whether the rows have come since the query began. A block has rows of one kind, and stored ones come
  /// first.
  bool is_live = false;
};

/// For operators.
struct PartitionHealth {
  /// What is there and has not been read, in messages or bytes, if that is known.
  std::optional<std::uint64_t> lag;
  bool is_connected = true;
};

/// A file, a pipe, a partition of a topic: rows in an order of their own. It outlives its blocks.
class Partition {
 public:
  virtual ~Partition() = default;

  /// As it stands in a place: `name:line`.
  virtual const std::string& name() const = 0;

  /// The bytes to read, roughly, or 0 if that is not known. It only guides the order of reading.
  virtual std::uint64_t size_hint() const = 0;

  /// The next whole records that are there, up to about `bytes` of them. It does not wait for a writer or a
  /// server. If it gives no block and has not ended, it is not read again until it has called `wake`. One
  /// thread at a time.
  virtual Read read(std::size_t bytes) = 0;

  /// Called once, before the first read. `wake` says that a read may now give rows, or another supply. Any
  /// thread may call it, needlessly too, for as long as the partition lives; it is quick, and calls nothing
  /// of the partition.
  virtual void on_arrival(const std::function<void()>& /*wake*/) {}

  /// At a clean end or stop, once all blocks that it has given are joined and every sink has committed.
  virtual void commit() {}

  /// Quick, on any thread.
  virtual PartitionHealth health() const { return {}; }

  /// A record's text as valid JSON: an object with all its fields where that can be made, else a string.
  /// Any thread, once a block has been read.
  virtual std::string record_as_json(std::string_view text) const = 0;
};

using Partitions = std::vector<std::unique_ptr<Partition>>;

struct OpenSource {
  /// In their order.
  Partitions partitions;
  /// Set if more may turn up, as the files of a glob do: gives those that are new, and all their rows are
  /// live. It is asked often, by one thread at a time, and does not wait.
  std::function<Partitions()> newcomers;
};

}  // namespace tenon::run
