#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "join/arrivals.h"

namespace tenon::join {

/// The `shard_of` each of some keys. If every shard hashed them all to find its own, more shards would not
/// make that any shorter.
class KeyShards {
 public:
  static constexpr std::size_t most_shards = 127;

  KeyShards(std::span<const Key> keys, std::size_t shards);

  /// Replaces the positions with those of the shard's keys, in ascending order.
  void find(std::size_t shard, Buffer<std::uint32_t>& positions) const;

 private:
  /// A byte for each key, and then some of no shard, up to a whole line.
  Buffer<std::uint8_t> shards_;
};

}  // namespace tenon::join
