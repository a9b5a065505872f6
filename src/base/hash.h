#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace tenon {

/// Spreads a word over the high bits of the result. It is fixed: state is divided among shards by it.
constexpr std::uint64_t mix(std::uint64_t word) {
  word *= 0x9E3779B97F4A7C15;
  return (word ^ (word >> 32)) * 0xD6E8FEB86659FD93;
}

/// A fresh seed for a hash table, so that no input can be made to collide.
std::uint64_t random_seed();

/// XXH3, which is fixed: checkpoints have its values.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed);

/// The hash of all the bytes so far, however they were cut.
class RunningHash {
 public:
  RunningHash();
  RunningHash(const RunningHash& other);
  RunningHash& operator=(const RunningHash&) = delete;
  ~RunningHash();

  void add(std::string_view bytes);
  std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon
