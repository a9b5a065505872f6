#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "connect/connector.h"

// What processes that share a job ask of Kafka.
namespace tenon::kafka {

/// How a stream's messages are spread over its partitions.
class Spread {
 public:
  /// It asks no server.
  Spread(const plan::Options& stream, const connect::Surroundings& surroundings);

  /// Whether every pipeline reads all of its partitions.
  bool is_read_whole() const { return is_read_whole_; }
  const std::string& partitioner() const { return partitioner_; }
  const std::vector<std::string>& topics() const { return topics_; }
  /// Where a message with this key belongs. Any thread.
  std::int32_t partition_of(std::string_view key, std::int32_t count) const;

 private:
  bool is_read_whole_;
  std::string partitioner_;
  std::vector<std::string> topics_;
};

/// Asks how many partitions a stream's topics have.
class PartitionCounter {
 public:
  PartitionCounter(const plan::Options& stream, const connect::Surroundings& surroundings);
  PartitionCounter(PartitionCounter&&) noexcept;
  ~PartitionCounter();

  /// Throws an Error if the brokers can't be reached.
  std::int32_t count(const std::string& topic);
  /// None if they give no quick answer.
  std::optional<std::int32_t> recount(const std::string& topic);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A place in a consumer group, which is given partitions of a stream's first topic and reads none of them.
/// One thread at a time. It leaves the group when it goes.
class Membership {
 public:
  Membership(const plan::Options& stream, const std::string& group,
             const connect::Surroundings& surroundings);
  ~Membership();

  /// Waits so long for news, and returns the partitions that are its own. While the group is rebalancing,
  /// those are the ones that it had. Throws an Error if the group refuses it.
  const std::set<std::int32_t>& poll(std::chrono::milliseconds patience);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct LastCommit {
  std::uint64_t checkpoint = 0;
  /// As the Share of the run that committed it had it.
  std::uint64_t run = 0;
};

/// Shuts out whoever has been writing to a job's sink, and finds the last checkpoint that it took, if Kafka
/// knows.
std::optional<LastCommit> take_over_sink(const plan::Sink& sink, const std::string& job,
                                         const connect::Surroundings& surroundings,
                                         const std::stop_token& stop);

}  // namespace tenon::kafka
