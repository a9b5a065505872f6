#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "join/arrivals.h"

namespace tenon::join {

/// Which shard each key of a batch belongs to. It is worked out once, since to hash every key takes a shard
/// as long among many as among few.
class KeyShards {
 public:
  /// A shard's number has seven bits, and the greatest stands for none.
  static constexpr std::size_t most_shards = 127;

  KeyShards(std::span<const Key> keys, std::size_t shards);

  /// Replaces the positions with those of the shard's keys, in ascending order.
  void find(std::size_t shard, Buffer<std::uint32_t>& positions) const;

 private:
  /// A byte for each key, and then some of no shard, up to a whole line.
  Buffer<std::uint8_t> shards_;
};

}  // namespace tenon::join
