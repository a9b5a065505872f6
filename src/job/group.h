#pragma once

#include <functional>
#include <string>

#include "job/job.h"
#include "job/roster.h"

namespace tenon::job {

/// A job that processes share as a Kafka consumer group.
struct Group {
  std::string name;
  /// All of them reach it.
  std::string folder;
  std::int64_t checkpoint_every_ns = 0;
  /// For a partition whose checkpoint another script has made.
  bool rebuilds = false;
  /// Its threads and its memory are divided among the partitions. Its `drain` ends the process's part.
  run::Settings settings;
  /// Any thread. `label` is as a Job's.
  Job::Tell tell;
  /// Called for each pipeline that has ended, or stopped at a checkpoint.
  std::function<void(std::int32_t partition, const run::Report& report)> on_report;
  /// May be null.
  Roster* roster = nullptr;
};

/// Runs a pipeline for each partition number that the group gives this process, until it is asked to stop or
/// all of those have ended. Throws a UsageError if the job can't be split, and an Error if a pipeline fails.
void run_in_group(Job& job, const Group& group);

}  // namespace tenon::job
