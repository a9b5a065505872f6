#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kafka/client.h"
#include "kafka/metadata_columns.h"

namespace tenon::kafka {

/// `orders/3`.
std::string partition_name(const MessageOrigin& origin);

/// What to read of one partition.
struct Range {
  MessageOrigin origin;
  std::int64_t start = 0;
  /// Its end when the query began.
  std::int64_t stored_end = 0;
  /// The first offset that is not read, if there is one.
  std::optional<std::int64_t> stop;
};

/// For all the partitions of the topics, in order. Throws an Error.
std::vector<Range> find_ranges(const Options& options);

/// For each partition, the offset after its last message that may be read. Throws RequestFailed.
std::vector<std::int64_t> end_offsets(Client& client, std::span<const MessageOrigin> partitions,
                                      std::chrono::nanoseconds patience);

/// Where `auto.offset.reset` says to go on without an offset: at the earliest or the latest, or nowhere.
std::optional<Position::Is> offset_reset(const Options& options, const std::string& by_default);

/// The offsets that Kafka keeps for a group. Tenon does not join the group: it reads all partitions itself.
class GroupOffsets {
 public:
  struct Entry {
    /// Negative if there is none.
    std::int64_t offset = RD_KAFKA_OFFSET_INVALID;
    std::string metadata;

    bool operator==(const Entry&) const = default;
  };

  explicit GroupOffsets(const Options& options);

  /// Negative where there is none. Throws RequestFailed.
  std::vector<std::int64_t> find(std::span<const MessageOrigin> partitions);
  Entry find_entry(const MessageOrigin& partition);

  /// `next` has the first offsets that have not been read. Throws RequestFailed, whose message starts with
  /// "not committed".
  void commit(std::span<const MessageOrigin> partitions, std::span<const std::int64_t> next);

 private:
  std::vector<std::int64_t> fill(rd_kafka_topic_partition_list_t& list,
                                 std::span<const MessageOrigin> partitions);

  std::string group_;
  std::chrono::nanoseconds patience_;
  Client client_;
};

/// As librdkafka takes an entry to commit.
Owned<rd_kafka_topic_partition_list_t> list_with(const MessageOrigin& partition,
                                                 const GroupOffsets::Entry& entry);

}  // namespace tenon::kafka
