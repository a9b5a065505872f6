#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "join/arrivals.h"
#include "tenon/detail/items.h"

// Room for items whose type is known only by its ItemType.
namespace tenon::detail {

using join::RowId;

/// The most items that go from node to node at once: with their keys and times, they stay in a core's cache.
inline constexpr std::size_t chunk_items = 1024;

/// Uninitialised room for items, side by side.
class Room {
 public:
  Room(const ItemType& type, std::size_t capacity);

  void* operator[](std::size_t index) const { return start_ + (index * size_); }

 private:
  Buffer<std::byte> memory_;
  std::byte* start_;
  std::size_t size_;
};

inline void destroy(const ItemType& type, Items items, std::size_t count) {
  if (type.destroy != nullptr) type.destroy(items, count);
}

/// A chunk's worth of items, side by side.
class ItemBuffer {
 public:
  explicit ItemBuffer(const ItemType& type, std::size_t capacity = chunk_items);
  ItemBuffer(const ItemBuffer&) = delete;
  ItemBuffer& operator=(const ItemBuffer&) = delete;
  ~ItemBuffer() { clear(); }

  std::size_t size() const { return size_; }
  bool is_full() const { return size_ == addresses_.size(); }
  Items items() const { return addresses_.data(); }
  template <class T>
  T* data() const {
    return static_cast<T*>(room_[0]);
  }

  /// The caller constructs items from here on, and then says how many.
  void* end() const { return room_[size_]; }
  void grow(std::size_t count) { size_ += count; }
  void clear() { destroy(type_, items(), std::exchange(size_, 0)); }

 private:
  const ItemType& type_;
  Room room_;
  std::vector<void*> addresses_;
  std::size_t size_ = 0;
};

/// Items that never move, each with a small number, from 1. They go one by one, or by mark and sweep.
class ItemStore {
 public:
  explicit ItemStore(const ItemType& type);
  ItemStore(const ItemStore&) = delete;
  ItemStore& operator=(const ItemStore&) = delete;
  ~ItemStore();

  std::size_t size() const { return size_; }
  /// Every number that has been given out is below this.
  RowId end() const { return end_; }
  void* operator[](RowId id) const { return blocks_[id >> block_bits_][id & block_mask_]; }

  /// Moves the items in, or copies them. Writes their numbers and their new addresses.
  void keep(Items items, std::size_t count, bool may_move, RowId* ids, void** addresses);
  RowId keep(void* item, bool may_move);
  /// `construct` is given room, and returns whether it has made an item there. If not, the result is no row.
  template <class Construct>
  RowId make(Construct construct) {
    reserve(1);
    if (!construct((*this)[free_.back()])) return join::no_row;
    const RowId id = free_.back();
    take(1);
    return id;
  }
  void release(RowId id);

  /// Whether the items that have come since the last sweep pay for another. To mark them costs a look at
  /// `overhead` other things too. When there is no backlog, each call pays a little.
  bool wants_sweep(bool has_backlog, std::size_t overhead);
  void mark(RowId id) { marks_[id / 64] |= bit(id); }
  bool holds(RowId id) const { return (held_[id / 64] & bit(id)) != 0; }
  /// Destroys the items that have not been marked since the last sweep.
  void sweep();

  /// For a checkpoint. Returns whether that is news. A sweep forgets it with the item; `release` does not.
  bool note_logged(RowId id) {
    return (std::exchange(logged_[id / 64], logged_[id / 64] | bit(id)) & bit(id)) == 0;
  }
  void forget_logged() { std::ranges::fill(logged_, 0); }

 private:
  static std::uint64_t bit(RowId id) { return std::uint64_t{1} << (id % 64); }

  void reserve(std::size_t count);
  void take(std::size_t count);

  const ItemType& type_;
  int block_bits_;
  RowId block_mask_;
  std::vector<Room> blocks_;
  RowId end_ = 0;
  /// The next to be used is last.
  Buffer<std::uint32_t> free_;
  Buffer<std::uint64_t> held_;
  Buffer<std::uint64_t> marks_;
  Buffer<std::uint64_t> logged_;
  std::size_t size_ = 0;
  std::size_t survivors_ = 0;
  std::size_t credit_ = 0;
};

}  // namespace tenon::detail
