#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "run/report.h"
#include "run/source.h"

namespace tenon::run {

struct PartitionStatus {
  std::size_t number = 0;
  std::string name;
  std::optional<Int128> watermark_ns;
  bool is_caught_up = false;
  bool is_idle = false;
  /// Its watermark is the least among those that a join goes by.
  bool holds_time_back = false;
  PartitionHealth health;
  /// Null for the script's rows, and outside the board.
  const Partition* partition = nullptr;
};

struct InputStatus {
  InputReport counts;
  std::optional<Int128> watermark_ns;
  /// Those that have been begun and have not ended.
  std::vector<PartitionStatus> partitions;
};

struct StepStatus {
  std::string name;
  std::size_t state_bytes = 0;
  /// What the step adds to the run's.
  Report report;
};

struct CheckpointStatus {
  std::uint64_t number = 0;
  std::chrono::system_clock::time_point committed_at;
};

struct Status {
  std::vector<InputStatus> inputs;
  /// By their vertices.
  std::map<std::size_t, StepStatus> steps;
  std::uint64_t spilled_bytes = 0;
  /// The last of this run.
  std::optional<CheckpointStatus> checkpoint;
};

/// Where a run says how it stands, a few times a second, for any other thread to read.
class StatusBoard {
 public:
  static constexpr std::int64_t between_posts_ns = 200'000'000;

  void post(std::vector<InputStatus> inputs);
  void post(std::size_t vertex, StepStatus step, std::uint64_t spilled_bytes);
  void post_checkpoint(std::uint64_t number);
  /// Before the run's partitions go.
  void forget_partitions();

  /// The partitions' health is as of now, so their lag grows while a sink holds the run up.
  Status read() const;

 private:
  mutable std::mutex mutex_;
  Status status_;
};

}  // namespace tenon::run
