#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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

class WarmPieces;

/// Pieces of huge pages, for any thread, in the sizes that `PiecePool::piece_bytes` gives. Slabs are never
/// unmapped.
///
/// A run meets a busier moment now and then, however long it has gone on. If each took another page, memory
/// would creep up. So once the pages have long been enough, a shortage is met from the pieces that threads
/// keep warm. If shortages go on, the need has really grown, and pages are added again.
class Slabs {
 public:
  void* take(std::size_t bytes);
  void give_back(void* piece) noexcept;
  /// Gives the system the pages that have no piece in use.
  void release_free_pages();

 private:
  friend class WarmPieces;

  /// Returns null if all that they keep leaves no room.
  void* take_from_threads(std::size_t bytes);
  void* take_with_new_pages(std::size_t bytes);

  std::mutex mutex_;
  PiecePool pool_;
  /// Of the last slab, what the pool has not been given.
  std::span<char> unused_;
  /// The bytes of the pieces that were taken, less a price for each shortage.
  std::int64_t credit_ = 0;

  /// Locked before a thread's own lock, which is locked before `mutex_`.
  std::mutex threads_mutex_;
  WarmPieces* first_warm_ = nullptr;
};

/// One thread's way to the slabs. It keeps the pieces that the thread freed last, which are likely still in
/// its core's cache. The oldest make room, so that sizes which are seldom asked for do not pile up.
class alignas(cache_line_bytes) WarmPieces {
 public:
  explicit WarmPieces(Slabs& slabs, Sharing sharing = Sharing::shared);
  WarmPieces(const WarmPieces&) = delete;
  WarmPieces& operator=(const WarmPieces&) = delete;
  ~WarmPieces();

  /// For scratch, one that it keeps will do if it is under twice the size. A few then serve every size.
  Allocation take(std::size_t bytes);
  void give_back(Allocation piece) noexcept;

 private:
  friend class Slabs;

  /// Room for what a worker frees of one block, from reading it to writing its results.
  static constexpr std::size_t most_pieces = 64;
  static constexpr std::size_t most_bytes = 4 * limits::largest_block_bytes;
  /// A larger piece is in no core's cache.
  static constexpr std::size_t largest_bytes = 2 * limits::largest_block_bytes;

  void* remove(std::size_t index);
  /// Any thread may call it.
  void give_up_all() noexcept;

  Slabs& slabs_;
  const Sharing sharing_;
  /// In the slabs' list.
  WarmPieces* next_ = nullptr;
  std::mutex mutex_;
  /// The oldest first.
  std::array<Allocation, most_pieces> pieces_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tenon
