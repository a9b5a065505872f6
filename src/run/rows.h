#pragma once

#include <cstdint>
#include <vector>

#include "base/watermark.h"
#include "data/column.h"
#include "expr/expr.h"

// What flows along a plan's edges: batches with hidden columns, and the progress that ends each step.
namespace tenon::run {

/// An Origin has the number of the row's partition in the run, and then its line.
inline constexpr int origin_line_bits = 40;
constexpr Origin origin_at(std::size_t partition, std::uint64_t line) {
  return static_cast<Origin>(((partition + 1) << origin_line_bits) | line);
}
constexpr std::size_t partition_of(Origin origin) {
  return static_cast<std::size_t>(origin >> origin_line_bits) - 1;
}
constexpr std::uint64_t line_of(Origin origin) { return origin & ((Origin{1} << origin_line_bits) - 1); }

/// What a column's watermark follows.
enum class Clock : std::uint8_t {
  none,
  derived,
  reading,  ///< The very watermarks by which its sources are read.
};

/// The positions in a batch of the run: a node's columns, then hidden ones, which move with the rows through
/// every take and gather. Any of them is left out if no later step needs it.
struct Slots {
  static constexpr std::size_t per_row = 5;

  static Slots of(const Batch& batch) { return {(batch.columns.size() - per_row) / 2}; }

  /// The number of the node's own columns.
  std::size_t width = 0;

  /// The stamps of a time column, as `append_stamp` writes them. A stamp that is not above its row's time
  /// makes nothing late, so it may be NULL, and the column is left out if all are.
  std::size_t stamp(std::size_t column) const { return width + column; }
  /// BIGINT: the Origin.
  std::size_t origin() const { return 2 * width; }
  /// The text of the record at the origin. It goes wherever the origin does, if there are dead letters.
  std::size_t record() const { return origin() + 1; }
  /// BIGINT: the row's place in the reading order of its step, where several inputs are read row by row.
  std::size_t turn() const { return origin() + 2; }
  /// BOOLEAN: true for a delete. Deletes reach only the steps that need this column.
  std::size_t deletes() const { return origin() + 3; }
  /// BIGINT, only within a spill: a left row's number, or the greatest time of the versions so far.
  std::size_t number() const { return origin() + 4; }
  std::size_t count() const { return origin() + per_row; }

  Batch empty_batch(std::size_t rows) const { return {rows, std::vector<ColumnPtr>(count())}; }
};

std::shared_ptr<Column> make_stamps();
void append_stamp(Column& stamps, Watermark stamp);
/// `start_of_time` for a NULL, or if there is no column.
Watermark stamp_at(const Column* stamps, std::size_t row);

/// Which slots of a node's batches the later steps use.
class Needs {
 public:
  explicit Needs(std::size_t width) : slots_{width}, needed_(slots_.count()) {}

  const Slots& slots() const { return slots_; }
  bool has(std::size_t slot) const { return needed_[slot]; }

  void add(std::size_t slot) { needed_[slot] = true; }
  void add(const Needs& more);
  /// The columns that it reads, and the origin if it can fail. It may be null.
  void add(const expr::ExprPtr& expression);
  void add_origin();
  /// What a later node needs of the columns that it passes on from `first` on, and of their stamps.
  void add_passed(const Needs& later, std::size_t first = 0);
  /// What it needs of the hidden columns that describe whole rows.
  void add_per_row(const Needs& later);

  /// The slots that are needed, in ascending order.
  std::vector<std::size_t> list() const;

  /// Leaves out the columns that are not needed.
  void prune(Batch& batch) const;

 private:
  Slots slots_;
  std::vector<bool> needed_;
};

/// Puts the columns of a batch and their stamps into a wider one, from position `first` on.
void pass_columns(const Batch& from, Batch& to, std::size_t first = 0);
/// Gives `to` the hidden columns that describe whole rows.
void pass_per_row(const Batch& from, Batch& to);

std::size_t count_deletes(const Batch& batch);
/// Makes deletes of these rows too.
void make_deletes(Batch& batch, FunctionRef<bool(std::size_t row)> applies);
/// Leaves out the deletes, and their column.
void drop_deletes(Batch& batch);

/// How far a node has come, after all the rows that it has given.
struct Progress {
  /// For each column: no row to come is earlier, unless its stamp says that it was behind already.
  std::vector<Watermark> watermarks;
  /// Whether it has nothing more to give at this moment. True once it has ended.
  bool caught_up = false;
  bool ended = false;
  /// Whether it has given a live row.
  bool is_live = false;
  /// When the step was made, by the run's clock.
  std::int64_t now_ns = 0;
  /// The run stops cleanly after this step, and its state is lost.
  bool is_last = false;
  /// A checkpoint follows this step, so every result that is due must be given.
  bool settles = false;

  Watermark watermark(std::size_t column) const {
    return ended ? Watermark{end_of_time} : watermarks[column];
  }
};

/// The progress of a node that follows all these inputs, with no watermark yet on its `width` columns.
Progress combined(std::span<const Progress> inputs, std::size_t width);

}  // namespace tenon::run
