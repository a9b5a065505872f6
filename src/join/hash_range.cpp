#include "join/hash_range.h"

#include <numeric>

namespace tenon::join {

// Every shard does this for every row, so it tests the hash against two bounds, which is faster than
// `shard_of`.
void HashRange::find(std::span<const Key> keys, Buffer<std::uint32_t>& positions) const {
  positions.resize(keys.size());
  // The width of all hashes does not fit a word.
  if (count == 1) {
    std::iota(positions.begin(), positions.end(), 0);
    return;
  }
  // The least hash that `shard_of` puts in the range. Past the last, it wraps to 0, and the width is right.
  const auto start_of = [this](std::uint64_t range) { return (((range << 32) + count - 1) / count) << 32; };
  const std::uint64_t start = start_of(index);
  const std::uint64_t width = start_of(index + 1) - start;
  std::uint32_t* const out = positions.data();
  std::size_t found = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < keys.size(); ++i) {
    out[found] = static_cast<std::uint32_t>(i);
    found += mix(keys[i]) - start < width ? 1 : 0;
  }
  positions.resize(found);
}

}  // namespace tenon::join
