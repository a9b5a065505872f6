#include "join/key_shards.h"

#include <bit>

namespace tenon::join {
namespace {

constexpr std::size_t line_keys = 64;

/// A bit for each of the line's bytes that is this one. All are below 128.
std::uint64_t places_of(std::uint8_t wanted, const std::uint8_t* line) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101;
  constexpr std::uint64_t gathers_high_bits = 0x0002040810204081;
  std::uint64_t others = 0;
#pragma GCC unroll 8
  for (std::size_t at = 0; at < line_keys; at += sizeof(std::uint64_t)) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, line + at, sizeof(bytes));
    // A byte that differs carries into its high bit.
    const std::uint64_t differing = ((bytes ^ (ones * wanted)) + (ones * 0x7F)) & (ones * 0x80);
    others |= (differing * gathers_high_bits) >> 56 << at;
  }
  return ~others;
}

}  // namespace

KeyShards::KeyShards(std::span<const Key> keys, std::size_t shards)
    : shards_(rounded_up(keys.size(), line_keys)) {
  assert(shards <= most_shards);
  prefetch_stretch_to_write(shards_.data(), shards_.size(), 0);
  const auto shard = [shards](Key key) { return static_cast<std::uint8_t>(shard_of(key, shards)); };
  std::fill(std::ranges::transform(keys, shards_.begin(), shard).out, shards_.end(), most_shards);
}

void KeyShards::find(std::size_t shard, Buffer<std::uint32_t>& positions) const {
  positions.clear();
  std::uint32_t* out = positions.room(shards_.size());
  for (std::uint32_t first = 0; first < shards_.size(); first += line_keys) {
    for (std::uint64_t own = places_of(static_cast<std::uint8_t>(shard), &shards_[first]); own != 0;
         own &= own - 1)
      *out++ = first + static_cast<std::uint32_t>(std::countr_zero(own));
  }
  positions.set_end(out);
}

}  // namespace tenon::join
