#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string>
#include <vector>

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

/// Where bad, late and duplicate rows go: it knows their places, and whether they stop the run.
/// Any thread may use it.
class Problems {
 public:
  /// The sink for dead letters may be null.
  Problems(const plan::Plan& plan, const Settings& settings, LetterSink* letters);

  /// Returns its number, for Origins. The rows of the script's INSERTs have no partition.
  std::size_t add_partition(std::size_t source, const Partition* partition);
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

  /// Each of these four throws an Error if the row must stop the run.
  void bad_record(std::size_t partition, const BadRecord& record);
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

 private:
  struct Place {
    std::size_t source = 0;
    const Partition* partition = nullptr;
  };

  Origin place_of(Origin row) const { return tracer() != nullptr ? tracer()->place_of(row) : row; }
  Place partition_at(Origin origin) const;
  const std::string& name_of(const Place& place) const;
  std::string place_text(Origin origin) const;
  DeadLetter letter(const char* reason, Origin origin, std::string message, std::string_view record) const;
  /// With the lock held.
  void send(const DeadLetter& letter);
  void reject(Origin origin, const std::string& message, std::string_view record, bool is_result,
              const char* reason = "bad_row");
  /// On the source whose row moved the watermark, if that has a WATERMARK.
  std::optional<Int128> saving_delay_ns(const LateRow& late) const;
  std::string explain(const LateRow& late, Origin origin) const;

  const plan::Plan& plan_;
  const Settings& settings_;
  LetterSink* const letters_;
  mutable std::mutex partitions_mutex_;
  std::vector<Place> partitions_;
  std::mutex mutex_;
  std::vector<std::atomic<std::uint64_t>> rejected_;
  std::vector<std::optional<Int128>> saving_delays_ns_;
  std::uint64_t rejected_results_ = 0;
  /// For each source, and last for rows that have none.
  std::vector<bool> has_warned_;
};

}  // namespace tenon::run
