#pragma once

#include <cstddef>

namespace tenon {

struct Allocation {
  void* start = nullptr;
  std::size_t bytes : 63 = 0;
  /// A hint that no other thread will read it. Each thread keeps such memory apart, since a write to what
  /// another core has read must wait for that core.
  bool is_scratch : 1 = false;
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
