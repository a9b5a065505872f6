#include "base/allocation.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

namespace tenon {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

bool is_mapped(std::size_t bytes) { return bytes >= huge_page_bytes; }

std::size_t whole_huge_pages(std::size_t bytes) {
  return (bytes + huge_page_bytes - 1) & ~(huge_page_bytes - 1);
}

// Tables are probed at random: on small pages nearly every probe would also miss the TLB.
Allocation on_huge_pages(void* start, std::size_t bytes) {
  if (start == MAP_FAILED) throw std::bad_alloc();
  madvise(start, bytes, MADV_HUGEPAGE);
  return {start, bytes};
}

}  // namespace

Allocation allocate(std::size_t bytes) {
  if (is_mapped(bytes)) {
    bytes = whole_huge_pages(bytes);
    return on_huge_pages(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                         bytes);
  }
  return {::operator new(bytes), bytes};
}

Allocation reallocate(Allocation old, std::size_t used_bytes, std::size_t bytes) {
  if (is_mapped(old.bytes)) {
    bytes = whole_huge_pages(bytes);
    return on_huge_pages(mremap(old.start, old.bytes, bytes, MREMAP_MAYMOVE), bytes);
  }
  const Allocation fresh = allocate(bytes);
  if (used_bytes > 0) std::memcpy(fresh.start, old.start, used_bytes);
  deallocate(old);
  return fresh;
}

void deallocate(Allocation allocation) noexcept {
  if (is_mapped(allocation.bytes)) {
    munmap(allocation.start, allocation.bytes);
  } else {
    ::operator delete(allocation.start);
  }
}

}  // namespace tenon
