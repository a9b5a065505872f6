#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "data/gather.h"
#include "run/graph.h"
#include "run/reader.h"

namespace tenon::run {

/// One source as the sequencer sees it: where each partition stands, and the rows chosen for the next step.
class Feed {
 public:
  Feed(const plan::Plan& plan, std::size_t source, const Graph::Scan& scan, Connectors& connectors,
       Reader& reader, Problems& problems, const Settings& settings);

  const std::string& name() const { return source_.name; }
  std::size_t partitions() const { return cursors_.size(); }
  const Graph::Scan& scan() const { return scan_; }
  /// Whether a step depends on its watermark.
  bool is_clocked() const { return is_clocked_; }
  /// Whether its partitions are read side by side, by their watermarks, and not one after another.
  bool is_timed() const { return is_timed_; }
  bool is_merged() const { return scan_.group || (is_timed_ && scan_.ordered && cursors_.size() > 1); }
  std::uint64_t size_hint() const { return size_hint_; }
  std::uint64_t rows_read() const { return rows_read_; }
  std::uint64_t rows_given() const { return rows_given_; }
  bool has_stored_rows() const { return !ready_.empty() || !waiting_.empty() || unopened_ < cursors_.size(); }
  bool has_ended() const { return has_ended_; }

  /// A time of its watermark column, in a unit that all sources share.
  Int128 in_ns(Time time) const {
    return is_finite(time) ? Int128{time} * tick_ns_ : Int128{time} * ns_per_day;
  }

  /// Has it read so far behind another source that their join need not keep its rows.
  void follow(Feed& leader, Int128 reach_ns);
  bool leads_or_follows() const { return is_leader_ || leader_ != nullptr; }
  /// Of the sources that are paced by watermarks, the one for which this is least goes next.
  Int128 pace_ns() const { return in_ns(watermark().time) + lag_ns_; }
  /// Once it is filled: the leader, if a block or two more of that would clear all the rows that are next
  /// here.
  Feed* leader_to_wait_for();

  /// Takes in what has arrived for the partitions that could give the next row, and asks for what has not.
  /// Returns whether each of them has a row now.
  bool fill();
  /// Asks for the blocks that will be wanted soon.
  void read_ahead();

  /// Once it is filled: chooses as many rows as can go without one partition getting far ahead of the others.
  void choose_blocks();
  /// Once it is filled: the watermark of the partition whose row is next.
  Int128 next_row_ns() const { return in_ns(ready_.front().first); }
  /// Returns whether it is still filled.
  bool choose_row(std::int64_t turn);
  /// A live change: one row of it, or all that a DELETE removes.
  void choose_live(const plan::Change& change, std::size_t row);
  void take_pushed(Decoded rows);
  /// As many of those as can go together. Returns whether any are left.
  bool choose_pushed();
  void end() { has_ended_ = true; }

  /// Makes the rows that have been chosen, on any thread; null if there are none.
  std::function<Batch()> take_chosen();
  /// The least of its partitions', as far as a step depends on it.
  Watermark watermark() const;
  Progress progress() const;

 private:
  /// A partition, and the piece that its next rows come from.
  struct Cursor {
    std::size_t partition = 0;
    PartitionClock clock;
    Batch head;
    std::size_t next = 0;
    /// The watermark before each row of the head; only before the first, if the head goes whole.
    Buffer<Time> before;
    /// The head's number among the parts of the step that is being put together.
    std::optional<std::size_t> part;

    bool has_row() const { return next < head.rows; }
  };

  /// Counts the rows, and gives those that are good.
  Batch sift(const Cursor& cursor, Piece piece);
  void take_in(Cursor& cursor, Batch rows, bool is_stored);
  std::size_t punctual_pushed_rows() const;
  void stamp(Cursor& cursor, bool is_stored);
  Time promise(const Cursor& cursor, std::size_t row) const;
  void line_up(Cursor& cursor);
  Cursor& take_first();
  void choose(Cursor& cursor, std::size_t end, std::optional<std::int64_t> turn = std::nullopt);

  const plan::Source& source_;
  const Graph::Scan& scan_;
  Reader& reader_;
  Problems& problems_;
  const bool is_live_;
  const bool is_clocked_;
  const bool is_timed_;
  const std::size_t threads_;
  std::int64_t tick_ns_ = 1;
  std::unique_ptr<PieceMaker> maker_;
  std::vector<Cursor> cursors_;
  /// The partitions that have a row: a heap by their watermark, then by their order.
  std::vector<std::pair<Time, Cursor*>> ready_;
  /// Those that wait for a block, which has been asked for.
  std::deque<Cursor*> waiting_;
  /// The first of those that have not been begun.
  std::size_t unopened_ = 0;
  std::uint64_t size_hint_ = 0;
  std::uint64_t rows_read_ = 0;
  std::uint64_t rows_given_ = 0;
  bool has_ended_ = false;

  Batch pushed_;
  std::size_t next_pushed_ = 0;

  bool is_leader_ = false;
  Feed* leader_ = nullptr;
  Int128 lag_ns_ = 0;
  /// The leader's `rows_given` when it was first waited for.
  std::optional<std::uint64_t> waiting_since_;

  struct Chosen {
    std::vector<Batch> parts;
    Buffer<RowAddress> rows;
    std::shared_ptr<Column> turns;
  };
  std::shared_ptr<Chosen> chosen_ = std::make_shared<Chosen>();
  std::vector<Cursor*> chosen_from_;
};

}  // namespace tenon::run
