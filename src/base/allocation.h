#pragma once

#include <cstddef>

namespace tenon {

/// Scratch is a hint that no other thread will read the memory. Each thread keeps such memory apart, since a
/// write to what another core has read must wait for that core.
enum class Sharing : bool { shared, scratch };

struct Allocation {
  void* start = nullptr;
  std::size_t bytes : 63 = 0;
  Sharing sharing : 1 = Sharing::shared;
};

/// Memory of at least this size, aligned to 16 bytes, that begins with the first `used_bytes` of the old, and
/// is scratch if that was. The old, which may be empty, is freed; if this throws, it is as it was. A large
/// one shrinks where it stands.
Allocation reallocate(Allocation old, std::size_t used_bytes, std::size_t bytes);

/// Any thread may free it.
void deallocate(Allocation allocation) noexcept;

/// Gives the system back the pages of what has been freed. It is slow, and is for after a large state has
/// gone.
void release_free_memory();

}  // namespace tenon
