#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/connector.h"
#include "kafka/messages.h"
#include "kafka/offsets.h"
#include "run/source.h"

namespace tenon::kafka {

/// How far a job has come in one partition. Checkpoints keep it as it lies in memory: see docs/kafka.md.
struct Place {
  static constexpr std::int64_t none = -1;

  /// Throws Damaged.
  static Place from_position(std::string_view position);
  std::string position() const;

  void note_read(const Messages& messages);

  std::int64_t next = 0;
  /// Where the job began, and a rebuild begins.
  std::int64_t first = 0;
  std::int64_t stop = none;
  /// The last message that was read. A topic that was made anew has another at that offset.
  std::int64_t last_offset = none;
  std::uint64_t last_hash = 0;
};

/// Where a run begins in one partition.
struct Beginning {
  /// For a partition that the job has not read before.
  explicit Beginning(const Range& its_range);

  Range range;
  Place place;
  std::optional<std::size_t> bookmark;
};

/// For the partitions of the topics, in order. Throws an Error if one can't go on from its bookmark.
std::vector<Beginning> find_beginnings(const Options& options, const run::Resumption& resumption,
                                       const connect::Surroundings& surroundings);

}  // namespace tenon::kafka
