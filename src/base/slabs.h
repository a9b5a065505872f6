#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>

#include "base/allocation.h"
#include "base/limits.h"
#include "base/piece_pool.h"

namespace tenon {

#ifndef __has_feature
#define __has_feature(feature) 0  // NOLINT: Clang has it, and tells of its sanitizers in no other way.
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
inline constexpr bool uses_slabs = false;  // The sanitizer must see each buffer's own ends.
#else
inline constexpr bool uses_slabs = true;
#endif

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// A mapping of whole huge pages, or of small ones if the system has none to give.
char* map_huge_pages(std::size_t bytes);

/// Pieces of huge pages, for any thread, in the sizes that `PiecePool::piece_bytes` gives. Slabs are never
/// unmapped.
class Slabs {
 public:
  void* take(std::size_t bytes);
  /// Returns null if it would need another page.
  void* take_if_free(std::size_t bytes);
  void give_back(void* piece) noexcept;
  /// Gives the system the pages that no piece is on.
  void release_free_pages();

 private:
  std::mutex mutex_;
  PiecePool pool_;
  /// Of the last slab, what the pool has not been given.
  std::span<char> unused_;
};

/// One thread's way to the slabs. It keeps the pieces that the thread freed last, which are likely still in
/// its core's cache. The oldest make room, so that sizes which are seldom asked for do not pile up.
class WarmPieces {
 public:
  constexpr explicit WarmPieces(Slabs& slabs) : slabs_(slabs) {}
  WarmPieces(const WarmPieces&) = delete;
  WarmPieces& operator=(const WarmPieces&) = delete;
  ~WarmPieces() { give_up_all(); }

  void* take(std::size_t bytes);
  /// One that it keeps will do, if it is under twice the size. A few then serve every size.
  Allocation take_at_least(std::size_t bytes);
  void give_back(Allocation piece) noexcept;
  void give_up_all() noexcept;

 private:
  /// Room for what a worker frees of one block, from reading it to writing its results.
  static constexpr std::size_t most_pieces = 64;
  static constexpr std::size_t most_bytes = 4 * limits::largest_block_bytes;
  /// A larger piece is in no core's cache.
  static constexpr std::size_t largest_bytes = 2 * limits::largest_block_bytes;

  void* remove(std::size_t index);

  Slabs& slabs_;
  /// The oldest first.
  std::array<Allocation, most_pieces> pieces_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tenon
