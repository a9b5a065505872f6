#pragma once

#include <fcntl.h>
#include <immintrin.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <deque>
#include <string>
#include <thread>
#include <vector>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i64 = int64_t;
using Clock = std::chrono::steady_clock;

constexpr int AHEAD = 24;  // Prefetch distance in rows.
constexpr size_t BLOCK = 256 << 10, MAX_LINE = 255, PAD = 64;
constexpr i64 DELAY_MS = 2000, FOREVER = 1LL << 60, ENDED = 1LL << 62;

[[noreturn]] inline void fail(const std::string& why) {
  fprintf(stderr, "floor: %s\n", why.c_str());
  _exit(1);
}

// Zeroed memory on huge pages, never freed. One thread at a time.
template <class T>
T* allocate(size_t count) {
  static char *next, *end;
  size_t bytes = (count * sizeof(T) + 63) & ~size_t{63}, huge = 2 << 20;
  if (size_t(end - next) < bytes) {
    size_t size = std::max(bytes, 32 * huge) + huge;
    void* map = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED) fail("out of memory");
    madvise(map, size, MADV_HUGEPAGE);
    next = (char*)map + (-uintptr_t(map) & (huge - 1)), end = (char*)map + size;
  }
  return (T*)((next += bytes) - bytes);
}

// A vector for branch-free appends: write into room(), then add to size. Safe to read AHEAD past the end.
template <class T>
struct Vec {
  std::vector<T> store;
  size_t size = 0;
  T* room(size_t count) {
    if (store.size() < size + count + AHEAD + 1) store.resize((size + count) * 5 / 4 + AHEAD + 1);
    return store.data() + size;
  }
  T* begin() { return store.data(); }
  T* end() { return store.data() + size; }
};

inline void prefetch(const void* p) { __builtin_prefetch(p); }
inline u64 load8(const char* p) {
  u64 v;
  return memcpy(&v, p, 8), v;
}
inline __m128i load16(const void* p) { return _mm_loadu_si128((const __m128i*)p); }
inline u64 mix(u64 key) {
  key *= 0x9E3779B97F4A7C15;
  return (key ^ key >> 32) * 0xD6E8FEB86659FD93;
}
inline u32 slot_of(u64 key, u64 slots) { return (mix(key) >> 32) * slots >> 32; }
