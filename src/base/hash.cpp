#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>
#include <random>

namespace tenon {

std::uint64_t random_seed() {
  static std::atomic<std::uint64_t> next = [] {
    std::random_device device;
    return (std::uint64_t{device()} << 32) | device();
  }();
  return mix(next++);
}

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace tenon
