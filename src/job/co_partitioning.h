#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job/split.h"
#include "kafka/group.h"

namespace tenon::job {

/// Makes sure that rows which must meet stand in partitions of one number. Equal counts do not prove that, so
/// every row's key is checked as it is read.
class CoPartitioning {
 public:
  /// Throws a UsageError if the plan can't be split, and an Error if the topics' counts differ. The plan
  /// outlives it.
  CoPartitioning(const plan::Plan& plan, const connect::Surroundings& surroundings);

  std::int32_t partitions() const { return partitions_; }
  /// The options of the first stream that is split.
  const plan::Options& leading_stream() const { return plan_.sources[leader_].options.value(); }
  /// Throws an Error if partitions have been added, which moves keys.
  void check_counts();

  /// Has a source's partitions throw an Error for a row that does not belong in this one. Any thread.
  run::OpenSource guard(run::OpenSource opened, const plan::Source& source, std::int32_t partition) const;

 private:
  struct Topics {
    kafka::Spread spread;
    kafka::PartitionCounter counter;
  };
  class GuardedPartition;

  void check_row(std::size_t source, const Column& keys, std::size_t row, std::int32_t partition,
                 FunctionRef<std::string()> place) const;
  [[noreturn]] void refuse(std::size_t source, const std::string& fault) const;
  std::string rekeying_script(std::size_t number) const;

  const plan::Plan& plan_;
  /// For each source that is split.
  std::vector<std::optional<Topics>> topics_;
  Split split_;
  std::size_t leader_ = 0;
  std::int32_t partitions_ = 0;
};

}  // namespace tenon::job
