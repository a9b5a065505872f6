#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kafka/layout.h"
#include "kafka/option_names.h"
#include "kafka/properties.h"
#include "kafka/registry.h"

namespace tenon::kafka {

/// A place in every partition of a topic.
struct Position {
  enum class Is : std::uint8_t { earliest, latest, group, time, offsets };

  Is is = Is::earliest;
  std::int64_t time_ms = 0;
  /// By partition. Those that it lacks stand where the group does.
  std::map<std::int32_t, std::int64_t> offsets;
};

/// The `WITH (...)` of a stream or a sink, under Tenon's names or Flink's.
struct Options {
  std::vector<std::string> topics;
  /// With the brokers.
  Properties properties;
  /// How long the first contact may take.
  std::chrono::nanoseconds connect_timeout = std::chrono::seconds(5);
  MessageLayout layout;
  std::optional<RegistrySettings> registry;
  std::string value_subject;
  std::string key_subject;

  // Only for a stream.
  std::optional<std::string> group;
  Position start;
  std::optional<Position> stop;
  /// How often to look for new partitions; never, if it is zero.
  std::chrono::nanoseconds discovery_interval = std::chrono::seconds(5);
  /// In a job that a group shares: whether each pipeline reads all its partitions, what has placed its keys,
  /// and the one partition to read.
  bool is_read_whole = false;
  std::string partitioner = "murmur2";
  std::optional<std::int32_t> only_partition;

  /// `Kafka (for "orders")`, to start a sentence.
  std::string server_name() const;
};

/// Throws an OptionError.
Options read_options(const plan::Options& written, Role role, const connect::ScriptFolder& folder);

/// The part of that which says how values are spelled, and what becomes of changes. It passes over the rest.
void read_row_options(const plan::Options& written, MessageLayout& layout);

/// Of the option `bounded`, in lower case.
bool means_endless(std::string_view bounded);

}  // namespace tenon::kafka
