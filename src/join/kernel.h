#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "join/arrivals.h"
#include "join/ledger.h"
#include "join/rules.h"

namespace tenon::join {

/// The window of a result that has none, as a row with a NULL time has not.
inline constexpr std::int64_t no_window = start_of_time;

/// A bounded number of results. A missing side is `no_row`.
struct Results {
  std::array<Buffer<RowId>, 2> rows;
  /// For a window join: the number of each result's window.
  Buffer<std::int64_t> windows;

  std::size_t size() const { return rows[left].size(); }
  /// It may take the other's buffers.
  void append(Results& more);
  void clear();
};

/// What a kernel asks of its front end. The shards of a kernel may ask at the same time.
class Host {
 public:
  virtual ~Host() = default;

  /// Called as soon as a chunk is full, so a key with a million partners needs no more memory than any other.
  /// It may take the buffers. If it leaves them, they are filled again.
  virtual void deliver(Results& results) = 0;
  /// Writes for each pair whether the rest of ON holds.
  virtual void test(std::span<const RowId> left_rows, std::span<const RowId> right_rows,
                    std::uint8_t* holds) = 0;
  /// These two name a row of the push that is under way.
  virtual void late(Side side, RowId row, Time in_time_until) = 0;
  virtual void duplicate(Side side, RowId row) = 0;

  virtual void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) {
    one_by_one(count, task);
  }
};

/// One fact that a kernel holds, in terms that depend on no table's layout and on no number of shards.
struct Record {
  enum class Kind : std::uint8_t {
    row,
    matched_window,  ///< The row before it has matched in `window`.
    matched_key,     ///< ONE TO ONE remembers the key in `window`, until the watermark passes `time`.
    answer,          ///< A left row and its `partner`, if any, which wait for the left rows before them.
  };
  enum Flag : std::uint8_t {
    counted = 1,  ///< The ledger has counted the row.
    matched = 2,
    barred = 4,  ///< The row can match nothing.
    stored = 8,
    may_overtake = 16,  ///< Its result need not wait for those of the left rows before it.
    late = 32,
    dated = 64,  ///< Its grace has begun.
  };

  Kind kind = Kind::row;
  Side side = left;
  std::uint8_t flags = 0;
  /// The RowFlags of a row that has not been judged by them yet.
  std::uint8_t row_flags = 0;
  Key key = 0;
  Key primary_key = 0;
  Time time = 0;
  /// A window's number, the first left time that a version serves, or when a row's grace began.
  std::int64_t window = 0;
  /// Orders the records of different keys where their order matters. Those of one key are exported in order.
  std::uint64_t sequence = 0;
  RowId row = no_row;
  RowId partner = no_row;
};

struct Tally {
  std::array<Counts, 2> counts;
  std::uint64_t emitted = 0;

  bool operator==(const Tally&) const = default;
};

/// All that a kernel must know to go on where another stopped. The front end moves the rows' payloads.
struct Snapshot {
  std::array<InputState, 2> inputs;
  Tally tally;
  std::vector<Record> records;
};

/// A join of two inputs, as a plain state machine. One thread at a time may use it.
///
/// The answer does not depend on how the rows are cut into pushes, nor on when `advance` is called. Unless
/// the rules follow arrival, it does not depend on how the two sides interleave either.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual void push(Side side, const Arrivals& rows) = 0;
  /// Says how far the inputs have come, after the rows pushed so far, and releases what that proves final.
  /// Call it before the first push too, if an input is live.
  virtual void advance(const std::array<InputState, 2>& inputs) = 0;
  /// Delivers the results that do not fill a chunk. It must come between a push or advance and any call
  /// below.
  virtual void flush() = 0;

  /// No row of the side that is yet to come out has an earlier time or window start, unless its stamp is
  /// later. In a join without times it is `end_of_time` while no row of the side is held, else
  /// `start_of_time`, or the `now_ns` of the first advance after the oldest came.
  virtual Time output_watermark(Side side) const = 0;
  virtual Tally tally() const = 0;
  virtual std::size_t allocated_bytes() const = 0;

  /// Gives each row that it holds, perhaps more than once. The front end may rename it.
  void visit_rows(Side side, FunctionRef<void(RowId&)> visit) {
    for (std::size_t part = 0; part < parts(); ++part) visit_part(part, side, visit);
  }
  /// The same, in parts that several threads may visit at once.
  virtual void visit_part(std::size_t part, Side side, FunctionRef<void(RowId&)> visit) = 0;
  virtual std::size_t parts() const { return 1; }
  /// Of the rows that a part holds, the one that it was given first, or `no_row`. Not every kernel knows.
  virtual std::optional<RowId> oldest_row(std::size_t /*part*/, Side /*side*/) { return std::nullopt; }
  virtual void visit_records(FunctionRef<void(const Record&)> visit) = 0;
  virtual std::array<InputState, 2> inputs() const = 0;

  /// For a new kernel with the same rules. The records of several sets of keys may stand one after another.
  /// It may be called again with more, but those for which `must_come_together` holds come in the last call.
  virtual void import_state(const Snapshot& snapshot) = 0;
};

/// Whether a record has its place by the records of other keys, or shares its row with others.
inline bool must_come_together(const Rules& rules, const Record& record) {
  return rules.enriches() ? record.side == left : rules.follows_arrival() && rules.family == Family::window;
}

struct Setup {
  Rules rules;
  /// It and the observer outlive the kernel.
  Host* host = nullptr;
  Observer* observer = nullptr;
  /// Whether `Host::test` has anything to test.
  bool has_condition = false;
  /// Whether right rows come with primary keys, which differ from their keys.
  bool has_primary_key = false;
  /// The most parts to divide the keys into. A join whose keys depend on each other has one.
  std::size_t shards = 1;
  /// For a host that takes small chunks cheaply: several shards end each `advance` with a flush, side by
  /// side.
  bool flushes_on_advance = false;
};

std::unique_ptr<Kernel> make_kernel(const Setup& setup);

}  // namespace tenon::join
