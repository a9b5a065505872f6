#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "join/arrivals.h"

namespace tenon::join {

/// The keys that `shard_of` gives to one of `count` shards.
struct HashRange {
  std::size_t index = 0;
  std::size_t count = 1;

  /// Replaces the positions with those of the keys in this range, in ascending order.
  void find(std::span<const Key> keys, Buffer<std::uint32_t>& positions) const;
};

}  // namespace tenon::join
