#include "base/huge_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <new>
#include <span>

#include "base/allocation.h"
#include "base/limits.h"
#include "base/piece_pool.h"

namespace tenon {
namespace {

constexpr std::size_t slab_bytes = 8 * huge_page_bytes;

std::size_t bytes_to_boundary(const void* place, std::size_t unit) {
  return -reinterpret_cast<std::uintptr_t>(place) % unit;
}

class Slabs {
 public:
  void* take_if_free(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    return pool_.take(bytes);
  }

  // The pool gets a page at a time, so that it uses what is resident before it touches more.
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    while (true) {
      if (void* piece = pool_.take(bytes)) return piece;
      if (unused_.empty()) unused_ = {map_huge_pages(slab_bytes), slab_bytes};
      pool_.add(unused_.first(huge_page_bytes));
      unused_ = unused_.subspan(huge_page_bytes);
    }
  }

  void give_back(void* piece) {
    const std::lock_guard lock(mutex_);
    pool_.give_back(piece);
  }

  void release_free_pages() {
    const auto page_bytes = static_cast<std::size_t>(getpagesize());
    const std::lock_guard lock(mutex_);
    pool_.visit_free_stretches([page_bytes](std::span<char> stretch) {
      stretch = stretch.subspan(std::min(bytes_to_boundary(stretch.data(), page_bytes), stretch.size()));
      const std::size_t pages = stretch.size() / page_bytes;
      if (pages > 0) madvise(stretch.data(), pages * page_bytes, MADV_DONTNEED);
    });
  }

 private:
  std::mutex mutex_;
  PiecePool pool_;
  std::span<char> unused_;
};

constinit Slabs slabs;

/// The pieces that this thread freed last, which are likely still in its core's cache. The oldest make room,
/// so that sizes which are seldom asked for do not pile up.
class WarmPieces {
 public:
  ~WarmPieces() { give_up_all(); }

  /// Returns null if it has none of that size.
  void* take(std::size_t bytes) {
    for (std::size_t i = count_; i-- > 0;) {
      if (pieces_[i].bytes == bytes) return remove(i);
    }
    return nullptr;
  }

  void keep(Allocation piece) {
    if (piece.bytes > largest_bytes) {
      slabs.give_back(piece.start);
      return;
    }
    while (count_ == pieces_.size() || bytes_ + piece.bytes > most_bytes) slabs.give_back(remove(0));
    pieces_[count_++] = piece;
    bytes_ += piece.bytes;
  }

  void give_up_all() {
    while (count_ > 0) slabs.give_back(remove(count_ - 1));
  }

 private:
  /// Room for what a worker frees of one block, from reading it to writing its results.
  static constexpr std::size_t most_pieces = 64;
  static constexpr std::size_t most_bytes = 8 * limits::block_bytes;
  /// A larger piece is in no core's cache.
  static constexpr std::size_t largest_bytes = 2 * limits::block_bytes;

  void* remove(std::size_t index) {
    const Allocation piece = pieces_[index];
    std::shift_left(pieces_.begin() + index, pieces_.begin() + count_, 1);
    --count_;
    bytes_ -= piece.bytes;
    return piece.start;
  }

  /// The oldest first.
  std::array<Allocation, most_pieces> pieces_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

thread_local WarmPieces warm;

}  // namespace

// Only an aligned stretch can become a huge page, and older kernels do not align a mapping by themselves.
char* map_huge_pages(std::size_t bytes) {
  void* mapped =
      mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = bytes_to_boundary(mapped, huge_page_bytes);
  char* start = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(start + bytes, huge_page_bytes - before);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

void* take_piece(std::size_t bytes) {
  if (void* piece = warm.take(bytes)) return piece;
  if (void* piece = slabs.take_if_free(bytes)) return piece;
  // A page that is taken stays for good, and a cache is soon warm again.
  warm.give_up_all();
  return slabs.take(bytes);
}

void give_back_piece(void* piece, std::size_t bytes) noexcept { warm.keep({piece, bytes}); }

void release_free_pieces() {
  warm.give_up_all();
  slabs.release_free_pages();
}

}  // namespace tenon
