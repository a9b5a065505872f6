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

/// The offsets that Kafka keeps for a group. Tenon does not join the group: it reads all partitions itself.
class GroupOffsets {
 public:
  explicit GroupOffsets(const Options& options);

  /// Negative where there is none. Throws RequestFailed.
  std::vector<std::int64_t> find(std::span<const MessageOrigin> partitions);

  /// `next` is the first offset that has not been read. Throws an Error.
  void commit(const MessageOrigin& partition, std::int64_t next);

 private:
  std::string group_;
  std::chrono::nanoseconds patience_;
  Client client_;
};

}  // namespace tenon::kafka
