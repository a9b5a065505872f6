#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace tenon {

/// Whether the page that holds this place is in memory. For a mapped file, that is the page cache.
inline bool is_resident(char* place) {
  unsigned char state = 0;
  EXPECT_EQ(mincore(place - (reinterpret_cast<std::uintptr_t>(place) % getpagesize()), 1, &state), 0);
  return (state & 1) != 0;
}

}  // namespace tenon
