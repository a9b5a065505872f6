#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/limits.h"
#include "join/arrivals.h"

namespace tenon::join {

/// A map from key words to small plain values, by linear probing. A pointer to a value lasts until the next
/// erasure, or until an insertion changes the capacity.
template <class Value>
class KeyTable {
  struct Slot {
    Key key;
    Value value;
  };

 public:
  using FewValues = std::array<Value*, 128>;

  KeyTable() : KeyTable(0) {}
  explicit KeyTable(std::size_t expected_keys) {
    allocate(std::bit_ceil(std::max(2 * expected_keys, smallest_capacity)));
  }

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return slots_.size(); }
  std::size_t allocated_bytes() const { return slots_.allocated_bytes(); }

  /// Lookups by value, so that a loop keeps all that they need in registers. It lasts as long as a pointer
  /// does.
  class Finder {
   public:
    explicit Finder(KeyTable& table)
        : slots_(table.slots_.data()),
          mask_(table.mask_),
          seed_(table.seed_),
          shift_(table.shift_),
          table_(table) {}

    // Unless it is inlined at once, g++ finds that it has no effect and drops the call.
    [[gnu::always_inline]] void prefetch(Key key) const { prefetch_home(home(key)); }
    [[gnu::always_inline]] void prefetch_home(std::size_t at) const { __builtin_prefetch(slots_ + at); }

    Value* find(Key key) const { return find(key, home(key)); }
    Value* find(Key key, std::size_t home) const {
      if (key == vacant) [[unlikely]] {
        return table_.has_vacant_key_ ? &table_.vacant_key_value_ : nullptr;
      }
      Slot& slot = slots_[probe(key, home)];
      return slot.key == key ? &slot.value : nullptr;
    }

    std::size_t home(Key key) const { return mix(key ^ seed_) >> shift_; }
    std::size_t probe(Key key) const { return probe(key, home(key)); }
    std::size_t probe(Key key, std::size_t at) const {
      while (slots_[at].key != key && slots_[at].key != vacant) at = (at + 1) & mask_;
      return at;
    }

   private:
    Slot* slots_;
    std::size_t mask_;
    std::uint64_t seed_;
    int shift_;
    KeyTable& table_;
  };

  Finder finder() { return Finder(*this); }
  [[gnu::always_inline]] void prefetch(Key key) { finder().prefetch(key); }
  Value* find(Key key) { return finder().find(key); }

  /// Writes each key's value, or null. All probes take one step in each round, so that their cache misses
  /// overlap and nothing branches.
  void find_all(std::span<const Key> keys, Value** values) {
    struct Probe {
      std::size_t key;
      std::size_t at;
    };
    constexpr std::size_t tile = 256;
    std::array<Probe, tile> probes;
    const Finder table = finder();
    Slot* const slots = slots_.data();
    const std::size_t mask = mask_;
    for (std::size_t first = 0; first < keys.size(); first += tile) {
      std::size_t count = std::min(tile, keys.size() - first);
      for (std::size_t i = 0; i < count; ++i) {
        probes[i] = {first + i, table.home(keys[first + i])};
        __builtin_prefetch(slots + probes[i].at);
      }
      while (count > 0) {
        const std::size_t round = std::exchange(count, 0);
        for (std::size_t i = 0; i < round; ++i) {
          const Probe probe = probes[i];
          const Key key = keys[probe.key];
          const Key found = slots[probe.at].key;
          const std::array<Value*, 2> results = {nullptr, &slots[probe.at].value};
          values[probe.key] = key == vacant ? table.find(key) : results[found == key ? 1 : 0];
          const std::size_t goes_on =
              static_cast<std::size_t>(found != key) & static_cast<std::size_t>(found != vacant);
          probes[count] = {probe.key, (probe.at + goes_on) & mask};
          __builtin_prefetch(slots + probes[count].at);
          count += goes_on;
        }
      }
    }
  }

  /// The same for a few items, most of whose keys are there. It takes half the instructions, but branches.
  template <class Item>
  [[gnu::noinline]] void find_likely(std::span<const Item> items, Key Item::* key, FewValues& values) {
    std::array<std::size_t, std::tuple_size_v<FewValues>> homes;
    const Finder table = finder();
    for (std::size_t i = 0; i < items.size(); ++i) table.prefetch_home(homes[i] = table.home(items[i].*key));
    for (std::size_t i = 0; i < items.size(); ++i) values[i] = table.find(items[i].*key, homes[i]);
  }

  /// The key's value, and whether it has just been made, as `Value{}`.
  std::pair<Value*, bool> insert(Key key) {
    if (key == vacant) [[unlikely]] {
      if (has_vacant_key_) return {&vacant_key_value_, false};
      has_vacant_key_ = true;
      ++size_;
      return {&(vacant_key_value_ = Value{}), true};
    }
    Slot* slot = &slots_[probe(key)];
    if (slot->key == key) return {&slot->value, false};
    if (++size_ > most_keys()) [[unlikely]] {
      grow();
      slot = &slots_[probe(key)];
    }
    *slot = {key, Value{}};
    return {&slot->value, true};
  }

  /// Keeps its memory, unless most of that was not used.
  void clear() {
    if (size_ * 16 < slots_.size()) allocate(std::bit_ceil(std::max(4 * size_, smallest_capacity)));
    for (Slot& slot : slots_) slot.key = vacant;
    size_ = 0;
    has_vacant_key_ = false;
  }

  void erase(Key key) {
    if (key == vacant) {
      size_ -= std::exchange(has_vacant_key_, false) ? 1 : 0;
      return;
    }
    std::size_t hole = probe(key);
    if (slots_[hole].key != key) return;
    // Later keys of the run move up, so that no probe ever has to step over a deleted slot.
    for (std::size_t at = (hole + 1) & mask_; slots_[at].key != vacant; at = (at + 1) & mask_) {
      if (((at - finder().home(slots_[at].key)) & mask_) >= ((at - hole) & mask_)) {
        slots_[hole] = slots_[at];
        hole = at;
      }
    }
    slots_[hole].key = vacant;
    --size_;
  }

  /// Calls `visit(key, value)`, in no fixed order. It must not insert or erase.
  template <class Visit>
  void for_each(Visit visit) {
    if (has_vacant_key_) visit(vacant, vacant_key_value_);
    std::array<Slot*, tile_slots> used;
    for (std::size_t first = 0; first < slots_.size(); first += tile_slots) {
      std::size_t count = 0;
      for (Slot& slot : std::span(slots_).subspan(first, std::min(tile_slots, slots_.size() - first))) {
        used[count] = &slot;
        count += slot.key != vacant ? 1 : 0;
      }
      for (Slot* slot : std::span(used).first(count)) visit(slot->key, slot->value);
    }
  }

 private:
  /// Marks an empty slot. The key that has this word is kept apart.
  static constexpr Key vacant = 0;
  static constexpr std::size_t smallest_capacity = 16;
  /// Which slots are in use can't be predicted, so those of a tile are picked out without a jump.
  static constexpr std::size_t tile_slots = 256;
  static constexpr std::size_t cached_bytes = std::size_t{1} << 20;

  // A probe that goes past its home is a mispredicted branch, so a table that fits a core's cache is kept
  // emptier. In one that fits no cache, that costs less than the memory does.
  std::size_t most_keys() const {
    const std::size_t bytes = slots_.size() * sizeof(Slot);
    const std::size_t full_quarters = bytes < cached_bytes ? 1 : bytes < limits::vast_table_bytes ? 2 : 3;
    return slots_.size() / 4 * full_quarters;
  }

  std::size_t probe(Key key) { return finder().probe(key); }

  void allocate(std::size_t capacity) {
    slots_ = {};
    resize(capacity);
  }

  void resize(std::size_t capacity) {
    slots_.resize(capacity, Slot{vacant, Value{}});
    mask_ = capacity - 1;
    shift_ = 64 - std::countr_zero(capacity);
  }

  // It doubles where it stands, since fresh pages cost more than moving the keys. Homes are the hash's top
  // bits, so a key's new home is twice as far in, and a walk from the end only writes where it has been.
  [[gnu::noinline]] void grow() {
    std::size_t walked_from = slots_.size();
    resize(2 * slots_.size());
    const Finder table = finder();
    Slot* const slots = slots_.data();
    const std::size_t capacity = slots_.size();
    // Those near either end, whose runs would reach the keys that have not moved yet.
    Buffer<Slot> postponed;
    std::array<Slot, tile_slots> moving;
    while (walked_from > 0) {
      const std::size_t tile = std::min(tile_slots, walked_from);
      walked_from -= tile;
      std::size_t count = 0;
      // The processor does not foresee a walk that steps back.
      std::size_t later = walked_from - std::min(walked_from, 2 * tile_slots);
      for (Slot& slot : std::span(slots + walked_from, tile)) {
        table.prefetch_home(later);
        table.prefetch_home(2 * later++);
        moving[count] = slot;
        count += std::exchange(slot.key, vacant) != vacant ? 1 : 0;
      }
      for (const Slot& slot : std::span(moving).first(count)) {
        std::size_t at = table.home(slot.key);
        while (at >= walked_from && at < capacity && slots[at].key != vacant) ++at;
        if (at >= walked_from && at < capacity) [[likely]] {
          slots[at] = slot;
        } else {
          postponed.push_back(slot);
        }
      }
    }
    for (const Slot& slot : postponed) slots[table.probe(slot.key)] = slot;
  }

  Buffer<Slot> slots_;
  std::size_t mask_ = 0;
  int shift_ = 0;
  std::size_t size_ = 0;
  std::uint64_t seed_ = random_seed();
  bool has_vacant_key_ = false;
  Value vacant_key_value_{};
};

}  // namespace tenon::join
