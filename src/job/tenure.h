#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kafka/group.h"
#include "state/checkpoint_folder.h"

namespace tenon::job {

/// One process's time with one partition, in a folder that all the processes share:
///
///     partition-2-of-6/5f0c9e1a22b7d340/tenon.checkpoint
///
/// Each tenure has a folder of its own, and begins with a copy of the checkpoint that Kafka names. So a
/// process that wakes after its partition has moved can spoil nothing: it writes only to its own folder, and
/// Kafka takes a checkpoint only on top of the last one.
class Tenure {
 public:
  /// Throws an Error if the shared folder is that of a job with another number of partitions.
  Tenure(const std::string& shared_folder, const std::string& group, std::int32_t partition,
         std::int32_t partitions);

  std::uint64_t id() const { return id_; }
  std::string job_name() const { return state::job_name(job_); }

  /// `last` is what Kafka has said since this tenure began. Throws run::Overtaken if another has gone on
  /// meanwhile.
  std::unique_ptr<state::CheckpointFolder> begin(const std::optional<kafka::LastCommit>& last);
  /// Once it has committed a checkpoint, none of those before it can be named again.
  void remove_forerunners();
  /// Whether a later tenure has committed.
  bool has_been_removed() const;

 private:
  std::string folder_of(std::uint64_t id) const;

  const std::string folder_;
  const std::uint64_t job_;
  const std::uint64_t id_;
  std::vector<std::string> forerunners_;
  bool has_begun_ = false;
};

}  // namespace tenon::job
