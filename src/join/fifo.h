#pragma once

#include <algorithm>
#include <cstdint>

#include "base/buffer.h"

namespace tenon::join {

/// A queue whose items keep their positions, which count up for ever. It goes round in memory that is little
/// larger than its items, since all of that memory is touched.
template <class Item>
class Fifo {
 public:
  using Position = std::uint64_t;

  Position first() const { return first_; }
  Position end() const { return end_; }
  std::size_t size() const { return end_ - first_; }
  std::size_t allocated_bytes() const { return items_.size() * sizeof(Item); }

  Item& operator[](Position position) { return items_[index_of(position)]; }

  /// The items, counted from the first, by value. It lasts until items come or go.
  struct View {
    Item* items = nullptr;
    std::size_t first = 0;
    std::size_t capacity = 0;

    Item& operator[](std::size_t offset) const {
      const std::size_t index = first + offset;
      return items[index - (capacity & -static_cast<std::size_t>(index >= capacity))];
    }
  };
  View view() { return {items_.data(), first_ - origin_, items_.size()}; }

  /// Adds items, which the caller then writes.
  void extend(std::size_t count) {
    while (size() + count > items_.size()) grow();
    end_ += count;
  }

  void pop_before(Position position) {
    origin_ = position - index_of(position);
    first_ = position;
    if (items_.size() > 4 * (size() + least_growth)) shrink();
  }

 private:
  static constexpr std::size_t least_growth = 256;

  std::size_t index_of(Position position) const {
    const std::size_t index = position - origin_;
    return index >= items_.size() ? index - items_.size() : index;
  }

  // The oldest items, which stand from the first to the end of the memory, move to its new end.
  [[gnu::noinline]] void grow() {
    const std::size_t old_size = items_.size();
    const std::size_t added = (old_size / 8) + least_growth;
    items_.resize(old_size + added);
    if (first_ == origin_) return;
    std::move_backward(items_.begin() + (first_ - origin_), items_.begin() + old_size, items_.end());
    origin_ -= added;
  }

  // The items move to the start of the memory. They fill under a quarter of it, so those that have gone round
  // can make way for the oldest.
  void shrink() {
    Item* const start = items_.begin();
    const std::size_t first = first_ - origin_;
    const std::size_t oldest = std::min(size(), items_.size() - first);
    std::copy_backward(start, start + (size() - oldest), start + size());
    if (first > 0) std::copy_n(start + first, oldest, start);
    items_.shrink((2 * size()) + least_growth);
    origin_ = first_;
  }

  Buffer<Item> items_;
  /// The position that the start of the memory has in the first item's round.
  Position origin_ = 0;
  Position first_ = 0;
  Position end_ = 0;
};

}  // namespace tenon::join
