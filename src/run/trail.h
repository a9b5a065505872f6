#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/watermark.h"
#include "run/source.h"

// How far a run has read its inputs, as a checkpoint has it.
namespace tenon::run {

/// A point among a partition's good rows: after all those of earlier lines, and so many of this one.
struct RowMark {
  std::uint64_t line = 0;
  std::uint64_t rows = 0;
};

struct SavedPartition {
  /// In Origins.
  std::size_t number = 0;
  Bookmark bookmark;
  /// The rows before it have been joined.
  RowMark given;
  /// The records before the one line have been counted, and the bad ones before the other reported.
  std::uint64_t counted_before = 0;
  std::uint64_t reported_before = 0;
  PartitionClock::Memory clock;
};

struct SavedSource {
  std::string name;
  /// The column that its clocks go by, if they go.
  std::string clock;
  std::uint64_t rows_read = 0;
  std::uint64_t rows_given = 0;
  Watermark watermark;
  bool has_ended = false;
  bool is_caught_up = false;
  bool has_been_caught_up = false;
  bool has_given_live_rows = false;
  std::vector<SavedPartition> partitions;
};

struct SavedInputs {
  std::vector<SavedSource> sources;
  /// By the run's clock, which a later run takes up from here.
  std::int64_t now_ns = 0;
  /// Of the script's INSERTs and DELETEs that stand after the query.
  std::uint64_t script_arrivals = 0;
  bool has_script_ended = false;

  const SavedSource* find(const std::string& name) const;
  void save(ByteWriter& out) const;
  static SavedInputs load(ByteReader& in);
};

/// Follows one partition through its blocks. A checkpoint may fall inside a block, so it has the position
/// before that, and a later run passes over the rows that were joined.
///
/// A rebuild reads the partition again as far as the checkpoint, and holds the later rows back.
class Trail {
 public:
  explicit Trail(std::string position) : position_(position), next_position_(std::move(position)) {}

  void resume(const SavedPartition& saved);
  /// With nothing saved, `all_are_past` says whether its stored rows all stand before the checkpoint, or
  /// none.
  void refill(const SavedPartition* saved, bool all_are_past);

  bool has_counted(std::uint64_t line) const { return line < counted_before_; }
  bool has_reported(std::uint64_t line) const { return line < reported_before_; }

  /// Gives those of a block's good rows that are to be joined now. `end_line` is past all its records.
  Batch take_in(Batch rows, Buffer<std::uint64_t> lines, std::uint64_t end_line,
                std::optional<std::string> position, bool are_live);
  /// Those have all been given.
  void let_go();
  void end() { has_ended_ = true; }
  bool has_ended() const { return has_ended_; }

  /// Whether it has rows before the checkpoint, rows in hand after it, or had not ended there.
  bool has_past() const { return until_ && (until_->line > 0 || until_->rows > 0); }
  bool has_future() const { return future_.rows > 0; }
  bool ends_later() const { return until_ && until_->line != all_rows.line; }
  /// Returns the rows that it has held back, as `take_in` does.
  Batch end_refill();

  bool has_position() const { return position_ || has_ended_; }
  /// Once so many of the rows in hand have been given. The name, the number and the clock are left out.
  SavedPartition save(std::size_t given) const;

 private:
  static constexpr RowMark all_rows{~std::uint64_t{0}, 0};

  std::optional<std::string> position_;
  std::optional<std::string> next_position_;
  RowMark given_;
  std::uint64_t counted_before_ = 0;
  std::uint64_t reported_before_ = 0;
  bool has_ended_ = false;
  /// Of the rows in hand, and then of those held back.
  Buffer<std::uint64_t> lines_;
  Buffer<std::uint64_t> future_lines_;

  std::optional<RowMark> until_;
  Batch future_;
};

}  // namespace tenon::run
