#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "data/gather.h"
#include "run/cursor.h"
#include "run/graph.h"
#include "run/reader.h"
#include "run/status.h"

namespace tenon::run {

/// One source as the sequencer sees it: where each partition stands, and the rows chosen for the next step.
///
/// A partition is ready (it has a row in hand), waiting (a block is on its way, and the feed gives nothing
/// until that has come) or resting (it is caught up, and holds nothing back but the watermark).
class Feed {
 public:
  /// `saved` is what a checkpoint has of it, if anything, and outlives it. With `refills` it first reads
  /// again as far as that.
  Feed(const plan::Plan& plan, std::size_t source, const Graph::Scan& scan, Connectors& connectors,
       Reader& reader, Problems& problems, const Settings& settings, const SavedSource* saved, bool refills);

  const plan::Source& source() const { return source_; }
  std::size_t partitions() const { return cursors_.size(); }
  const Graph::Scan& scan() const { return scan_; }
  /// Whether a step depends on its watermark.
  bool is_clocked() const { return is_clocked_; }
  bool is_merged() const { return scan_.group || (is_timed_ && scan_.ordered && cursors_.size() > 1); }
  /// A guess at the memory that all its rows would take in a join, to compare with another's.
  std::uint64_t weight() const { return weight_; }
  std::uint64_t rows_read() const { return rows_read_; }
  std::uint64_t rows_given() const { return rows_given_; }
  /// Whether it has rows to give, or will have without anything new being written.
  bool has_backlog() const { return !ready_.empty() || !waiting_.empty() || has_unopened(); }
  bool has_been_caught_up() const { return has_been_caught_up_; }
  bool has_ended() const { return has_ended_; }

  /// A time of its watermark column, in a unit that all sources share.
  Int128 in_ns(Time time) const {
    return is_finite(time) ? Int128{time} * tick_ns_ : Int128{time} * ns_per_day;
  }

  /// Has it read so far behind another source that their join need not keep its rows.
  void follow(Feed& leader, Int128 reach_ns);
  bool leads_or_follows() const { return is_leader_ || leader_ != nullptr; }
  /// Of the sources that are paced by watermarks, the one for which this is least goes next.
  Int128 pace_ns() const { return in_ns(backlog_watermark().time) + lag_ns_; }
  /// Once it is filled: the leader, if a block or two more of that would clear all the rows that are next
  /// here.
  Feed* leader_to_wait_for();

  /// Sets its clock, and lines up the resting partitions that have more.
  void look_for_news(std::int64_t now_ns);
  void look_for_newcomers();
  /// Takes in what has arrived for the partitions that could give the next row, and asks for what has not.
  /// Returns whether each of them has a row now.
  bool fill();
  /// Asks for the blocks that will be wanted soon.
  void read_ahead();

  /// Once it is filled: chooses as many rows as can go without one partition getting far ahead of the others.
  void choose_blocks();
  /// Once it is filled: the partition whose row is next.
  const Cursor& next_cursor() const { return *ready_.front().cursor; }
  /// Returns whether it is still filled. A live row takes `stamp_ns`, if there is one.
  bool choose_row(std::int64_t turn, std::optional<Int128> stamp_ns);

  /// Live rows of a stream that has no connector, while it has no backlog: one row of the script's, or all
  /// that a DELETE removes; or those that a program has pushed.
  void take_change(const plan::Change& change, std::size_t row);
  void take_pushed(Decoded rows);
  void end() { has_ended_ = true; }

  std::size_t chosen_rows() const { return chosen_->size(); }
  /// Makes the rows that have been chosen, on any thread; null if there are none.
  std::function<Batch()> take_chosen();
  /// The least of its partitions' that are not idle, as far as a step depends on it. It never goes back.
  Watermark watermark() const;
  /// For the step that is being put together.
  Progress progress(bool ends_refill);

  /// Returns whether every partition is idle now.
  bool update_idleness();
  /// While that is so: the greatest of their watermarks, whether one is about to be read, and the way to move
  /// on.
  Int128 furthest_ns() const;
  bool is_stirring() const;
  void carry_to(Int128 watermark_ns);
  /// Of the partitions that are not idle, the one whose watermark is least.
  const Cursor* hindmost() const;
  bool is_resting(const Cursor& cursor) const { return std::ranges::count(resting_, &cursor) > 0; }

  InputStatus status() const;

  // These are in feed_checkpoints.cpp.
  bool can_save() const;
  bool is_repeatable() const;
  SavedSource save() const;
  void end_refill();

 private:
  struct Ready {
    Time watermark;
    Cursor* cursor;

    bool operator>(const Ready& other) const {
      return std::pair(watermark, cursor->partition) > std::pair(other.watermark, other.cursor->partition);
    }
  };

  struct Chosen {
    std::vector<Batch> parts;
    /// The first rows of the first part come first, and are not listed: mostly they are all.
    std::size_t leading_rows = 0;
    Buffer<RowAddress> other_rows;
    std::shared_ptr<Column> turns;
    /// Rows, by their place among those, whose stamp was not known when they were taken in.
    std::vector<std::pair<std::size_t, Time>> stamps;

    std::size_t size() const { return leading_rows + other_rows.size(); }
    Batch gather_rows() const;
    Batch make(std::size_t time_column) const;
  };

  void add(std::unique_ptr<Partition> partition, std::size_t first_bytes);
  bool has_unopened() const { return unopened_ < std::min(cursors_.size(), most_opened_); }
  bool is_caught_up() const { return !has_backlog() && !is_cut_off_; }
  bool may_open_next() const;
  void open_next();
  /// Counts the rows, and gives those that are good.
  Batch sift(Cursor& cursor, Piece piece);
  void take_in(Cursor& cursor, Piece piece);
  void present(Cursor& cursor, Batch rows, bool is_live);
  void take_arrival(Piece piece);
  void line_up(Cursor& cursor);
  void rest(Cursor& cursor);
  Cursor& take_first();
  void choose(Cursor& cursor, std::size_t end);
  void add_turn(std::int64_t turn);
  Watermark backlog_watermark() const;

  std::string clock_name() const;
  Resumption resumption() const;
  Cursor& add_cursor(Partition* partition, const Start& start);
  void take_up();
  void hold_back_refill(Progress& progress, bool is_last);

  static constexpr std::size_t no_limit = ~std::size_t{0};

  const plan::Source& source_;
  const std::size_t number_;
  const Graph::Scan& scan_;
  Reader& reader_;
  Problems& problems_;
  /// Whether it gets live rows from the script or the program.
  const bool takes_arrivals_;
  const bool is_clocked_;
  /// Whether its partitions are read side by side, by their watermarks, and not one after another.
  const bool is_timed_;
  const std::size_t threads_;
  const bool keeps_trails_;
  const SavedSource* const saved_;
  bool is_refilling_;
  std::int64_t tick_ns_ = 1;
  PartitionClock first_clock_{0, std::nullopt};
  std::unique_ptr<PieceMaker> maker_;
  std::function<Partitions()> newcomers_;
  /// A tracer replays what a topic or a followed file holds, and does not wait for more. A pipe is read to
  /// its end.
  bool ends_when_caught_up_ = false;

  std::deque<Cursor> cursors_;
  /// A heap.
  std::vector<Ready> ready_;
  std::deque<Cursor*> waiting_;
  std::vector<Cursor*> resting_;
  /// The first of those that have not been begun.
  std::size_t unopened_ = 0;
  /// In a refill: those that have come to the checkpoint, and how many may be begun.
  std::vector<Cursor*> parked_;
  std::size_t most_opened_ = no_limit;
  std::int64_t now_ns_ = 0;
  std::uint64_t news_seen_ = 0;
  /// The watermark that the last step had, or that idleness has moved it to.
  Watermark announced_;
  std::uint64_t weight_ = 0;
  std::uint64_t rows_read_ = 0;
  std::uint64_t rows_given_ = 0;
  bool has_given_live_rows_ = false;
  bool has_been_caught_up_ = false;
  /// A partition rests only because the run is stopping.
  bool is_cut_off_ = false;
  bool has_ended_ = false;

  bool is_leader_ = false;
  Feed* leader_ = nullptr;
  Int128 lag_ns_ = 0;
  /// The leader's `rows_given` when it was first waited for.
  std::optional<std::uint64_t> waiting_since_;

  std::shared_ptr<Chosen> chosen_ = std::make_shared<Chosen>();
  std::vector<Cursor*> chosen_from_;
};

}  // namespace tenon::run
