#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "join/ledger.h"

namespace tenon::run {

struct InputReport {
  std::string name;
  /// Includes `rejected`.
  std::uint64_t read = 0;
  std::uint64_t rejected = 0;
  /// The least WATERMARK delay on it under which the rows that it has made late would have been in time.
  std::optional<Int128> saving_delay_ns;
};

struct PartitionReport {
  std::size_t source = 0;
  /// As it stands in a place.
  std::string name;
};

struct SideReport {
  /// The input's alias.
  std::string name;
  join::Counts counts;
};

/// What a lookup has asked of its store.
struct StoreReport {
  /// Keys, counted once in each batch of left rows.
  std::uint64_t asked = 0;
  std::uint64_t cached = 0;
  /// Left rows, which the join's ledger leaves out.
  std::uint64_t failed = 0;
};

struct JoinReport {
  std::size_t number = 0;
  std::string kind;
  std::uint64_t emitted = 0;
  /// Left and right, or the branches of an aggregate join.
  std::vector<SideReport> sides;
  std::optional<StoreReport> store;
};

/// A windowed GROUP BY.
struct GroupReport {
  std::uint64_t rows = 0;
  std::uint64_t late = 0;
  std::uint64_t null_time = 0;
  std::uint64_t emitted = 0;
};

struct OutputReport {
  std::string name;
  std::uint64_t written = 0;
};

/// The thread time that one kind of work took.
struct StageReport {
  std::string name;
  double seconds = 0;
  /// Whether only one thread at a time can do it.
  bool serial = false;
};

struct Report {
  std::vector<InputReport> inputs;
  /// By their numbers in Origins.
  std::vector<PartitionReport> partitions;
  /// In the order written.
  std::vector<JoinReport> joins;
  std::vector<GroupReport> groups;
  std::vector<OutputReport> outputs;
  /// Results of a join or a group for which an expression failed, and which were skipped or dead-lettered.
  std::uint64_t rejected_results = 0;
  std::vector<StageReport> stages;
  /// It was asked to stop before its inputs had ended.
  bool was_stopped = false;
  /// It then joined all that it had read, or took a checkpoint, and its sinks committed.
  bool was_drained = false;
  /// What this run has written to disk for lack of memory.
  std::uint64_t spilled_bytes = 0;
  /// The number of its last, if it has checkpoints.
  std::optional<std::uint64_t> checkpoint;
};

}  // namespace tenon::run
