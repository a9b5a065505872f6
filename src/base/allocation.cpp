#include "base/allocation.h"

#include <malloc.h>
#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

// Joins read their tables and stored rows at random, and on small pages nearly every such read also misses
// the TLB. So all but small buffers live on huge pages: large ones in mappings of their own, and the rest,
// which are columns and blocks, in slabs whose pieces are recycled by size. Slabs are never unmapped.
namespace tenon {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
constexpr std::size_t slab_bytes = 8 * huge_page_bytes;
constexpr std::size_t smallest_piece_bytes = 2048;
/// A larger piece is in no core's cache, and a thread that kept one of each size would hoard megabytes.
constexpr std::size_t largest_warm_bytes = std::size_t{512} << 10;
/// Eight sizes to each doubling, so that a piece wastes at most an eighth.
constexpr int step_bits = 3;
constexpr std::size_t size_classes = std::size_t{std::bit_width(huge_page_bytes / smallest_piece_bytes)}
                                     << step_bits;

#ifndef __has_feature
#define __has_feature(feature) 0  // NOLINT: Clang has it, and tells of its sanitizers in no other way.
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
constexpr bool uses_slabs = false;  // The sanitizer must see each buffer's own ends.
#else
constexpr bool uses_slabs = true;
#endif

bool is_mapped(std::size_t bytes) { return uses_slabs && bytes >= huge_page_bytes; }
bool is_piece(std::size_t bytes) {
  return uses_slabs && bytes >= smallest_piece_bytes && bytes < huge_page_bytes;
}

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) & ~(unit - 1); }

std::size_t usable_bytes(std::size_t bytes) {
  if (is_mapped(bytes)) return rounded_up(bytes, huge_page_bytes);
  return is_piece(bytes) ? rounded_up(bytes, std::bit_floor(bytes) >> step_bits) : bytes;
}

std::size_t size_class(std::size_t piece_bytes) {
  const auto doublings = static_cast<std::size_t>(std::bit_width(piece_bytes / smallest_piece_bytes)) - 1;
  return (doublings << step_bits) + (piece_bytes / (std::bit_floor(piece_bytes) >> step_bits)) -
         (1U << step_bits);
}

// Only an aligned stretch can become a huge page, and older kernels do not align a mapping by themselves.
char* map_aligned(std::size_t bytes) {
  void* mapped =
      mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t before = rounded_up(address, huge_page_bytes) - address;
  char* start = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(start + bytes, huge_page_bytes - before);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

/// A stack of free pieces, linked through their first bytes.
struct FreeList {
  void* top = nullptr;

  void push(void* piece) {
    std::memcpy(piece, static_cast<const void*>(&top), sizeof(top));
    top = piece;
  }
  void* pop() {
    void* piece = top;
    std::memcpy(static_cast<void*>(&top), piece, sizeof(top));
    return piece;
  }
};

class Slabs {
 public:
  // A somewhat larger piece will do. Otherwise each size would keep as many as it ever needed at once, and a
  // long run's memory would creep up as one size after another had its busiest moment.
  Allocation take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::size_t largest = bytes + (bytes / 2);
    for (std::size_t size = bytes; size <= largest && is_piece(size); size = usable_bytes(size + 1)) {
      if (FreeList& list = free_[size_class(size)]; list.top != nullptr) return {list.pop(), size};
    }
    if (bytes > unused_bytes_) {
      unused_ = map_aligned(slab_bytes);
      unused_bytes_ = slab_bytes;
    }
    unused_bytes_ -= bytes;
    return {std::exchange(unused_, unused_ + bytes), bytes};
  }

  void give_back(void* piece, std::size_t size_class) {
    const std::lock_guard lock(mutex_);
    free_[size_class].push(piece);
  }

  // A piece keeps its first page, which has its link.
  void release_free_pages() {
    constexpr std::size_t page_bytes = 4096;
    const std::lock_guard lock(mutex_);
    for (std::size_t bytes = 2 * page_bytes; bytes < huge_page_bytes; bytes = usable_bytes(bytes + 1)) {
      for (FreeList rest = free_[size_class(bytes)]; rest.top != nullptr;) {
        char* const piece = static_cast<char*>(rest.pop());
        const auto address = reinterpret_cast<std::uintptr_t>(piece);
        const std::size_t kept = rounded_up(address + sizeof(void*), page_bytes) - address;
        madvise(piece + kept, (bytes - kept) & ~(page_bytes - 1), MADV_DONTNEED);
      }
    }
  }

 private:
  std::mutex mutex_;
  std::array<FreeList, size_classes> free_;
  char* unused_ = nullptr;
  std::size_t unused_bytes_ = 0;
};

constinit Slabs slabs;

/// The piece of each size that this thread freed last, which is likely still in its core's cache.
struct WarmPieces {
  ~WarmPieces() {
    for (std::size_t i = 0; i < size_classes; ++i) {
      if (pieces[i] != nullptr) slabs.give_back(std::exchange(pieces[i], nullptr), i);
    }
  }

  std::array<void*, size_classes> pieces{};
};

thread_local WarmPieces warm;

}  // namespace

Allocation allocate(std::size_t bytes) {
  bytes = usable_bytes(bytes);
  if (is_mapped(bytes)) return {map_aligned(bytes), bytes};
  if (!is_piece(bytes)) return {::operator new(bytes), bytes};
  void* piece = std::exchange(warm.pieces[size_class(bytes)], nullptr);
  return piece != nullptr ? Allocation{piece, bytes} : slabs.take(bytes);
}

Allocation reallocate(Allocation old, std::size_t used_bytes, std::size_t bytes) {
  const Allocation fresh = allocate(bytes);
  // Moving the pages of a large table costs nothing beside copying them, and never holds both at once.
  if (is_mapped(old.bytes) &&
      mremap(old.start, old.bytes, fresh.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, fresh.start) != MAP_FAILED) {
    return fresh;
  }
  if (used_bytes > 0) std::memcpy(fresh.start, old.start, used_bytes);
  deallocate(old);
  return fresh;
}

void deallocate(Allocation allocation) noexcept {
  if (is_mapped(allocation.bytes)) {
    munmap(allocation.start, allocation.bytes);
  } else if (!is_piece(allocation.bytes)) {
    ::operator delete(allocation.start);
  } else if (allocation.bytes > largest_warm_bytes) {
    slabs.give_back(allocation.start, size_class(allocation.bytes));
  } else if (void* colder = std::exchange(warm.pieces[size_class(allocation.bytes)], allocation.start)) {
    slabs.give_back(colder, size_class(allocation.bytes));
  }
}

void release_free_memory() {
  slabs.release_free_pages();
  malloc_trim(0);
}

}  // namespace tenon
