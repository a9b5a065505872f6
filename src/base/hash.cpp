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

struct RunningHash::State {
  XXH3_state_t state;
};

RunningHash::RunningHash() : state_(std::make_unique<State>()) { XXH3_64bits_reset(&state_->state); }
RunningHash::RunningHash(const RunningHash& other) : state_(std::make_unique<State>(*other.state_)) {}
RunningHash::~RunningHash() = default;

void RunningHash::add(std::string_view bytes) {
  XXH3_64bits_update(&state_->state, bytes.data(), bytes.size());
}
std::uint64_t RunningHash::value() const { return XXH3_64bits_digest(&state_->state); }

}  // namespace tenon
