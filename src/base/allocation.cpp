#include "base/allocation.h"

#include <malloc.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <new>
#include <utility>

#include "base/alignment.h"
#include "base/slabs.h"

// Joins read their tables and stored rows at random, and on small pages nearly every such read also misses
// the TLB. So all but small buffers live on huge pages: large ones in mappings of their own, and the rest,
// which are columns and blocks, in pieces of slabs.
namespace tenon {
namespace {

static_assert(huge_page_bytes <= PiecePool::largest_bytes);

bool is_mapped(std::size_t bytes) { return uses_slabs && bytes >= huge_page_bytes; }
bool is_piece(std::size_t bytes) {
  return uses_slabs && bytes >= PiecePool::smallest_bytes && bytes < huge_page_bytes;
}

std::size_t usable_bytes(std::size_t bytes) {
  if (is_mapped(bytes)) return rounded_up(bytes, huge_page_bytes);
  return is_piece(bytes) ? PiecePool::piece_bytes(bytes) : bytes;
}

constinit Slabs slabs;

// Other threads reach these, so they are on the heap: a thread's storage may go with no destructor run, as
// after a fork. Null if there is no memory for them.
WarmPieces* warm_pieces(Sharing sharing) noexcept {
  thread_local constinit std::array<WarmPieces*, 2> own{};
  struct Owner {
    ~Owner() {
      for (WarmPieces*& pieces : own) delete std::exchange(pieces, nullptr);
    }
  };
  WarmPieces*& pieces = own[static_cast<std::size_t>(sharing)];
  if (pieces == nullptr) [[unlikely]] {
    thread_local const Owner owner;
    pieces = new (std::nothrow) WarmPieces(slabs, sharing);
  }
  return pieces;
}

Allocation allocate(std::size_t bytes, Sharing sharing) {
  if (is_mapped(bytes)) return {map_huge_pages(bytes), bytes, sharing};
  if (!is_piece(bytes)) return {::operator new(bytes), bytes, sharing};
  WarmPieces* const pieces = warm_pieces(sharing);
  if (pieces == nullptr) throw std::bad_alloc();
  return pieces->take(bytes);
}

}  // namespace

Allocation reallocate(Allocation old, std::size_t used_bytes, std::size_t bytes) {
  bytes = usable_bytes(bytes);
  if (is_mapped(bytes) && bytes < old.bytes) {
    munmap(static_cast<char*>(old.start) + bytes, old.bytes - bytes);
    old.bytes = bytes;
  }
  if (old.bytes == bytes) return old;
  const Allocation fresh = allocate(bytes, old.sharing);
  // Moving the pages of a large table costs nothing beside copying them, and never holds both at once.
  if (is_mapped(old.bytes) && is_mapped(fresh.bytes) &&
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
  } else if (is_piece(allocation.bytes)) {
    WarmPieces* const pieces = warm_pieces(allocation.sharing);
    pieces != nullptr ? pieces->give_back(allocation) : slabs.give_back(allocation.start);
  } else {
    ::operator delete(allocation.start);
  }
}

void release_free_memory() {
  slabs.release_free_pages();
  malloc_trim(0);
}

}  // namespace tenon
