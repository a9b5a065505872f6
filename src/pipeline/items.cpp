#include "pipeline/items.h"

#include <array>
#include <bit>
#include <limits>
#include <memory>

#include "tenon/error.h"

namespace tenon::detail {
namespace {

constexpr std::size_t block_bytes = std::size_t{128} << 10;
constexpr std::size_t word_bits = 64;

}  // namespace

Room::Room(const ItemType& type, std::size_t capacity)
    : memory_((capacity * type.size) + type.alignment), size_(type.size) {
  void* start = memory_.data();
  std::size_t bytes = memory_.size();
  start_ = static_cast<std::byte*>(std::align(type.alignment, capacity * type.size, start, bytes));
}

ItemBuffer::ItemBuffer(const ItemType& type, std::size_t capacity)
    : type_(type), room_(type, capacity), addresses_(capacity) {
  for (std::size_t i = 0; i < capacity; ++i) addresses_[i] = room_[i];
}

ItemStore::ItemStore(const ItemType& type)
    : type_(type),
      block_bits_(std::countr_zero(std::bit_floor(std::max(block_bytes / type.size, word_bits)))),
      block_mask_((RowId{1} << block_bits_) - 1) {}

ItemStore::~ItemStore() {
  if (type_.destroy == nullptr) return;
  for (RowId id = 1; id < end_; ++id) {
    void* const item = (*this)[id];
    if (holds(id)) type_.destroy(&item, 1);
  }
}

// New numbers go under the free ones, which are warmer.
void ItemStore::reserve(std::size_t count) {
  while (free_.size() < count) {
    const RowId end = end_ + block_mask_ + 1;
    if (end > std::numeric_limits<std::uint32_t>::max())
      throw Error("a node would hold over 4 billion items");
    blocks_.emplace_back(type_, block_mask_ + 1);
    held_.resize(end / word_bits, 0);
    marks_.resize(end / word_bits, 0);
    logged_.resize(end / word_bits, 0);
    const std::size_t added = end - std::max<RowId>(end_, 1);
    free_.resize(free_.size() + added);
    std::move_backward(free_.begin(), free_.end() - added, free_.end());
    for (std::size_t i = 0; i < added; ++i) free_[i] = static_cast<std::uint32_t>(end - 1 - i);
    end_ = end;
  }
}

void ItemStore::take(std::size_t count) {
  std::uint64_t* const held = held_.data();
  for (const std::uint32_t id : std::span(free_).last(count)) held[id / word_bits] |= bit(id);
  free_.set_end(free_.end() - count);
  size_ += count;
  credit_ += count;
}

void ItemStore::keep(Items items, std::size_t count, bool may_move, RowId* ids, void** addresses) {
  reserve(count);
  const std::uint32_t* next = free_.end();
  const Room* const blocks = blocks_.data();
  const int bits = block_bits_;
  const RowId mask = block_mask_;
  for (std::size_t i = 0; i < count; ++i) {
    const RowId id = *--next;
    ids[i] = id;
    addresses[i] = blocks[id >> bits][id & mask];
  }
  (may_move ? type_.move : type_.copy)(items, addresses, count);
  take(count);
}

RowId ItemStore::keep(void* item, bool may_move) {
  return make([&](void* room) {
    (may_move ? type_.move : type_.copy)(&item, &room, 1);
    return true;
  });
}

void ItemStore::release(RowId id) {
  void* const item = (*this)[id];
  destroy(type_, &item, 1);
  held_[id / word_bits] &= ~bit(id);
  free_.push_back(static_cast<std::uint32_t>(id));
  --size_;
}

bool ItemStore::wants_sweep(bool has_backlog, std::size_t overhead) {
  if (size_ == 0) return false;
  if (!has_backlog) credit_ += 2 * word_bits;
  return credit_ >= survivors_ + overhead + (held_.size() / 4) + (has_backlog ? 8 * chunk_items : 0);
}

// From the top, so that the numbers are used again in rising order, and new items are written side by side.
void ItemStore::sweep() {
  std::uint32_t* freed = free_.room(size_);
  std::array<void*, word_bits> dead_items{};
  for (std::size_t word = held_.size(); word-- > 0;) {
    std::uint64_t dead = held_[word] & ~std::exchange(marks_[word], 0);
    held_[word] &= ~dead;
    logged_[word] &= ~dead;
    std::size_t count = 0;
    for (; dead != 0; ++count) {
      const RowId id = (word * word_bits) + std::bit_width(dead) - 1;
      dead ^= bit(id);
      *freed++ = static_cast<std::uint32_t>(id);
      if (type_.destroy != nullptr) dead_items[count] = (*this)[id];
    }
    destroy(type_, dead_items.data(), count);
    size_ -= count;
  }
  free_.set_end(freed);
  survivors_ = size_;
  credit_ = 0;
}

}  // namespace tenon::detail
