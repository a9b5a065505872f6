#pragma once

#include <cstdint>
#include <string_view>

namespace tenon {

/// Spreads a word over the high bits of the result. It is fixed: state is divided among shards by it.
constexpr std::uint64_t mix(std::uint64_t word) {
  word *= 0x9E3779B97F4A7C15;
  return (word ^ (word >> 32)) * 0xD6E8FEB86659FD93;
}

/// A fresh seed for a hash table, so that no input can be made to collide.
std::uint64_t random_seed();

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed);

}  // namespace tenon
