#include "base/piece_pool.h"

#include <algorithm>
#include <cassert>
#include <new>

namespace tenon {

/// Stands before each piece and free stretch, and after the last, in a cache line of its own.
struct alignas(cache_line_bytes) PiecePool::Header {
  /// Its neighbour in memory, if it has one on that side.
  Header* before = nullptr;
  std::size_t bytes = 0;
  bool is_free = false;
  /// In its list, while it is free.
  Header* previous = nullptr;
  Header* next = nullptr;

  char* start() { return reinterpret_cast<char*>(this + 1); }
  Header& after() { return *reinterpret_cast<Header*>(start() + bytes); }

  void extend_to(Header& following) {
    bytes = static_cast<std::size_t>(reinterpret_cast<char*>(&following) - start());
    following.before = this;
  }
};

void PiecePool::add(std::span<char> memory) {
  assert(memory.size() >= 2 * smallest_bytes);
  const bool continues = end_ != nullptr && end_->start() == memory.data();
  Header* const stretch = continues ? end_ : new (memory.data()) Header;
  end_ = new (memory.last(sizeof(Header)).data()) Header;
  stretch->extend_to(*end_);
  give_back(stretch->start());
}

void* PiecePool::take(std::size_t bytes) {
  assert(bytes >= smallest_bytes && bytes <= largest_bytes && bytes == piece_bytes(bytes));
  const auto* const list = std::find_if(list_for(bytes), free_.end(), [](Header* first) { return first; });
  if (list == free_.end()) return nullptr;
  Header& piece = **list;
  unlink(piece);
  if (piece.bytes >= bytes + sizeof(Header) + smallest_bytes) {
    Header& rest = *new (piece.start() + bytes) Header;
    rest.extend_to(piece.after());
    piece.extend_to(rest);
    link(rest);
  }
  return piece.start();
}

void PiecePool::give_back(void* piece) noexcept {
  Header* stretch = static_cast<Header*>(piece) - 1;
  assert(!stretch->is_free);
  if (Header& after = stretch->after(); after.is_free) {
    unlink(after);
    stretch->extend_to(after.after());
  }
  if (Header* const before = stretch->before; before != nullptr && before->is_free) {
    unlink(*before);
    before->extend_to(stretch->after());
    stretch = before;
  }
  link(*stretch);
}

void PiecePool::visit_free_stretches(FunctionRef<void(std::span<char>)> visit) const {
  for (Header* const first : free_) {
    for (Header* stretch = first; stretch != nullptr; stretch = stretch->next)
      visit({stretch->start(), stretch->bytes});
  }
}

PiecePool::Header** PiecePool::list_for(std::size_t bytes) {
  bytes = std::min(bytes, largest_bytes);
  const std::size_t octave = std::bit_floor(bytes);
  const auto doubling = static_cast<std::size_t>(std::countr_zero(octave / smallest_bytes));
  return &free_[(doubling << step_bits) + ((bytes - octave) >> (std::countr_zero(octave) - step_bits))];
}

void PiecePool::link(Header& stretch) {
  Header*& first = *list_for(stretch.bytes);
  stretch.is_free = true;
  stretch.previous = nullptr;
  stretch.next = first;
  if (first != nullptr) first->previous = &stretch;
  first = &stretch;
}

void PiecePool::unlink(Header& stretch) {
  stretch.is_free = false;
  (stretch.previous != nullptr ? stretch.previous->next : *list_for(stretch.bytes)) = stretch.next;
  if (stretch.next != nullptr) stretch.next->previous = stretch.previous;
}

}  // namespace tenon
