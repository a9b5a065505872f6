#pragma once

#include <cstddef>

namespace tenon {

struct Allocation {
  void* start = nullptr;
  std::size_t bytes = 0;
};

/// Uninitialised memory of at least this size, aligned to 16 bytes. Any thread may free it.
Allocation allocate(std::size_t bytes);

/// A larger allocation that begins with the first `used_bytes` of the old one, which is freed.
Allocation reallocate(Allocation old, std::size_t used_bytes, std::size_t bytes);

void deallocate(Allocation allocation) noexcept;

/// Gives the system back the pages of what has been freed. It is slow, and is for after a large state has
/// gone.
void release_free_memory();

}  // namespace tenon
