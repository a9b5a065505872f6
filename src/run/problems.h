#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "plan/plan.h"
#include "run/dead_letters.h"
#include "run/rows.h"

namespace tenon::run {

struct LateRow {
  const Batch& batch;
  std::size_t row = 0;
  /// The join and the side, or the group, as a message names it.
  const std::string& step;
  const Type& time_type;
  Time time = 0;
  Watermark stamp;
  /// The greatest stamp under which it would have been in time.
  Time in_time_until = 0;
};

std::string time_text(const Type& type, Time time);

/// The rows that have no error. It reports the first error of each of the others, in order.
Buffer<std::uint32_t> rows_without(std::size_t rows, std::vector<expr::RowError> errors,
                                   FunctionRef<void(const expr::RowError&)> report);

/// Where bad, late and duplicate rows go: it knows their places, and whether they stop the run.
/// Any thread may use it.
class Problems {
 public:
  /// The sink for dead letters may be null.
  Problems(const plan::Plan& plan, const Settings& settings, LetterSink* letters);

  /// Returns its number, for Origins. The rows of the script's INSERTs have no partition.
  /// One that an earlier run has had takes up its `number`.
  std::size_t add_partition(std::size_t source, const Partition* partition,
                            std::optional<std::size_t> number = std::nullopt);
  const Partition* partition(std::size_t number) const {
    return partition_at(origin_at(number, 0)).partition;
  }
  const std::string& partition_name(std::size_t number) const {
    return name_of(partition_at(origin_at(number, 0)));
  }

  Tracer* tracer() const { return settings_.tracer; }
  Witness* witness() const { return settings_.tracer != nullptr ? settings_.tracer : settings_.witness; }
  bool keeps_records() const { return takes_letters() || logs_unmatched(); }
  bool takes_letters() const { return settings_.on_dead_letter || letters_ != nullptr; }
  bool logs_unmatched() const { return static_cast<bool>(settings_.on_unmatched); }
  std::uint64_t most_unmatched() const { return settings_.most_unmatched; }

  /// Each of these five throws an Error if the row must stop the run.
  /// `is_news` says, where it is known, whether no earlier run has reported the row.
  void bad_record(std::size_t partition, const BadRecord& record, std::optional<bool> is_news = std::nullopt);
  void bad_input_row(const Batch& batch, std::size_t row, const std::string& message,
                     std::optional<bool> is_news);
  /// Returns the other rows. `is_result`: the batch is a join's or a group's output, not rows of an input.
  Buffer<std::uint32_t> bad_rows(const Batch& batch, std::vector<expr::RowError> errors, bool is_result);
  void late(const LateRow& late, join::OnLate policy);
  void lookup_failed(const Batch& batch, std::size_t row, const std::string& message, bool is_result);

  void duplicate(const Batch& batch, std::size_t row, const std::string& message);
  /// Adds the row's place and text to the decision, and logs it.
  void unmatched(const Batch& batch, std::size_t row, join::Reason reason, UnmatchedRow decision);
  void warn(const std::string& message);
  /// As a Sink's, for that of the dead letters.
  void tick();
  void interrupt();

  /// The expressions' values; a null expression gives a null column. The rows for which one fails are
  /// reported, and removed from the batch and from the values.
  std::vector<ColumnPtr> evaluate(std::span<const expr::ExprPtr> expressions, Batch& batch, bool is_result);

  /// Fills in what was rejected or late, and the partitions.
  void report(Report& report) const;
  std::uint64_t rejected(std::size_t source) const { return rejected_[source]; }

  /// While work is done again that an earlier run has reported on, rows are only counted.
  void mute(bool is_muted) { is_muted_ = is_muted; }
  /// Held rows name their partitions by number, so a later run must have the same. It loads them first.
  void save_places(ByteWriter& out) const;
  void load_places(ByteReader in);
  void save_rejections(ByteWriter& out) const;
  void load_rejections(ByteReader in);

 private:
  struct Place {
    std::size_t source = 0;
    const Partition* partition = nullptr;
    /// Set for one that only an earlier run has had.
    const std::string* former_name = nullptr;
  };

  Origin place_of(Origin row) const { return tracer() != nullptr ? tracer()->place_of(row) : row; }
  Place partition_at(Origin origin) const;
  const std::string& name_of(const Place& place) const;
  std::string place_text(Origin origin) const;
  DeadLetter letter(const char* reason, Origin origin, std::string message, std::string_view record) const;
  /// With the lock held.
  void send(const DeadLetter& letter);
  void reject(Origin origin, const std::string& message, std::string_view record, bool is_result,
              const char* reason = "bad_row", std::optional<bool> is_news = std::nullopt);
  std::size_t source_named(std::string_view name) const;
  /// On the source whose row moved the watermark, if that has a WATERMARK.
  std::optional<Int128> saving_delay_ns(const LateRow& late) const;
  std::string explain(const LateRow& late, Origin origin) const;

  const plan::Plan& plan_;
  const Settings& settings_;
  LetterSink* const letters_;
  mutable std::mutex partitions_mutex_;
  std::vector<Place> partitions_;
  std::deque<std::string> former_names_;
  std::atomic<bool> is_muted_ = false;
  std::mutex mutex_;
  std::vector<std::atomic<std::uint64_t>> rejected_;
  std::vector<std::optional<Int128>> saving_delays_ns_;
  std::uint64_t rejected_results_ = 0;
  /// For each source, and last for rows that have none.
  std::vector<bool> has_warned_;
};

}  // namespace tenon::run
