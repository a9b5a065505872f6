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

/// Where a partition stood at a checkpoint.
struct Bookmark {
  /// The partition's, at that time.
  std::string name;
  /// One that it gave. The run passes over the rows that it has had already, by their lines.
  std::string position;
  /// The run had joined all of its rows, and it had ended.
  bool has_ended = false;
  /// A position past all the rows that the run has had, by which to tell that they have not changed.
  std::string furthest;
};

/// What a run that has checkpoints asks of an input.
struct Resumption {
  /// None for a new job. A partition that none of them is about is new, and is read from its first row.
  std::vector<Bookmark> bookmarks;
  /// Whether the input has been read before, so that its options no longer say where to start.
  bool is_known = false;
  /// For a rebuild: each partition gives again all that it still has of the rows that the job has read, and
  /// then goes on. It may have changed.
  bool rereads = false;
};

/// What a run needs of an input.
struct Wanted {
  /// For each column of the plan's source. Computed columns are the engine's work, and are never wanted.
  std::vector<bool> columns;
  /// Whether to keep each row's text, so that a dead letter can show all of it.
  bool records = false;
  /// If it is set, partitions give positions. `open_source` throws an Error, having changed nothing, if one
  /// can't go on from its bookmark: it has changed, or has lost rows that were still to be read.
  std::optional<Resumption> resumption;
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
  /// If positions are wanted: where a later run finds the rows after this block, with the lines that they
  /// would have had in this one. With none, no checkpoint is taken until there is one, or the partition ends.
  /// It counts only beside a block, which may have no rows; and inside a block, the position before it holds.
  std::optional<std::string> position;
};

/// Where a partition begins, in a run that has checkpoints.
struct Start {
  /// As a Read's. After a bookmark it is that one's, unless the partition is read again.
  std::string position;
  /// Which of the bookmarks is about it. It must then be able to give `record_as_json` at once.
  std::optional<std::size_t> bookmark;
  /// A pipe can't give a row twice. It has no bookmark in a later run, and a clean stop first joins all that
  /// has been read from it.
  bool is_repeatable = true;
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

  /// At a clean end or stop of a run that has no checkpoints, once all blocks that it has given are joined
  /// and every sink has committed.
  virtual void commit() {}

  /// Asked before the first read, if positions are wanted.
  virtual Start start() const { return {.is_repeatable = false}; }
  /// A checkpoint that has this position is committed. Any thread, during reads. It is only for others to see
  /// how far the job is, so it does not throw, nor wait long.
  virtual void note_checkpoint(std::string_view /*position*/) {}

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
