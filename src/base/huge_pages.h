#pragma once

#include <cstddef>

// Joins read their tables and stored rows at random, and on small pages nearly every such read also misses
// the TLB. Any thread may call these.
namespace tenon {

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

/// A mapping of whole huge pages, or of small ones if the system has none to give.
char* map_huge_pages(std::size_t bytes);

/// A part of a slab that all threads share. The size is one that `PiecePool::piece_bytes` gives.
void* take_piece(std::size_t bytes);
void give_back_piece(void* piece, std::size_t bytes) noexcept;

/// Slabs are never unmapped, but this gives the system the pages that no piece is on.
void release_free_pieces();

}  // namespace tenon
