#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include "base/buffer.h"
#include "join/time_sort.h"

namespace tenon::join {

/// Holds items until a limit passes their time, and then gives them in the order of `sort_by_time`.
///
/// It is a radix heap, like a calendar that shows today by the hour and next year by the month: an item's
/// level is the highest byte in which its time differs from the last limit, and its page is that byte. A new
/// limit splits one page only, so an item is seldom moved, however wide the disorder is.
template <class Item>
class TimeSorter {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void add(const Item& item) {
    place(item);
    ++size_;
  }

  /// Adds `item_at(0)` and the next, `count` in all, but stops at one whose time is before `least`, or before
  /// the last limit. Returns how many it added.
  template <class ItemAt>
  std::size_t add_until_before(Time least, std::size_t count, ItemAt item_at) {
    const Time base = base_;
    least = std::max(least, base);
    std::size_t added = 0;
    for (; added < count; ++added) {
      const Item item = item_at(added);
      if (item.time < least) break;
      put_in_page(item, base);
    }
    size_ += added;
    return added;
  }

  /// Removes the items before the limit; `end_of_time` takes all. They last until the next call.
  std::span<const Item> take_before(Time limit) {
    taken_.clear();
    take_before(limit, [this](std::span<const Item> items) { taken_.append(items); });
    return taken_;
  }

  /// The same, a page at a time, while each is in the cache. `visit` must not add items.
  template <class Visit>
  void take_before(Time limit, Visit visit) {
    if (size_ == 0) return;
    const auto give = [&](Buffer<Item>& items) {
      if (items.empty()) return;
      size_ -= items.size();
      sorted_.resize(items.size());
      sort_by_time<Item>(items, sorted_.data());
      visit(std::span<const Item>(sorted_));
    };
    if (!behind_.empty()) split(std::exchange(behind_, {}), limit, give);
    if (limit <= base_) return;
    const std::size_t top = limit == end_of_time ? levels : level_of(limit, base_);
    for (std::size_t level = 0; level < std::min(top + 1, levels); ++level) {
      for_each_page(level, level < top ? pages : page_of(limit, level), [&](std::size_t page) {
        Buffer<Item> items = take_page(level, page);
        give(items);
      });
    }
    base_ = limit == end_of_time ? start_of_time : limit;
    if (top < levels && has_page(top, page_of(limit, top)))
      split(take_page(top, page_of(limit, top)), limit, give);
  }

  /// Calls `visit(item)`. Items of one time come in the order in which they were added. It must leave the
  /// times as they are.
  template <class Visit>
  void for_each(Visit visit) {
    for (Item& item : behind_) visit(item);
    for (std::size_t level = 0; level < levels; ++level) {
      for_each_page(level, pages, [&](std::size_t page) {
        for (Item& item : levels_[level]->items[page]) visit(item);
      });
    }
  }

  /// Pages are about two thirds full.
  std::size_t allocated_bytes() const {
    return (size_ * sizeof(Item) * 3 / 2) + taken_.allocated_bytes() + sorted_.allocated_bytes();
  }

 private:
  static constexpr std::size_t levels = 8;
  static constexpr std::size_t pages = 256;

  struct Level {
    std::array<Buffer<Item>, pages> items;
    std::array<std::uint64_t, pages / 64> is_used{};
    /// A new page gets room for somewhat more than the last one had.
    std::size_t usual_items = 0;
  };

  static std::uint64_t bits_of(Time time) {
    return static_cast<std::uint64_t>(time) ^ (std::uint64_t{1} << 63);
  }
  static std::size_t level_of(Time time, Time base) {
    return static_cast<std::size_t>(63 - std::countl_zero(static_cast<std::uint64_t>(time ^ base) | 1)) / 8;
  }
  static std::size_t page_of(Time time, std::size_t level) { return (bits_of(time) >> (8 * level)) % pages; }

  bool has_page(std::size_t level, std::size_t page) const {
    return levels_[level] && !levels_[level]->items[page].empty();
  }

  void place(const Item& item) {
    if (item.time < base_) [[unlikely]] {
      behind_.push_back(item);
    } else {
      put_in_page(item, base_);
    }
  }

  [[gnu::always_inline]] void put_in_page(Item item, Time base) {
    const std::size_t level = level_of(item.time, base);
    const std::size_t page = page_of(item.time, level);
    Buffer<Item>* items = levels_[level] ? &levels_[level]->items[page] : nullptr;
    if (items == nullptr || items->size() == items->capacity()) [[unlikely]] {
      items = &make_room(level, page);
    }
    Item* const place = items->add_in_room();
    *place = item;
    // Too many pages fill at once for the processor to see that each is written in order.
    prefetch_to_write(place + 1, cache_line_bytes);
  }

  /// A page that is not in use has no memory.
  [[gnu::noinline]] Buffer<Item>& make_room(std::size_t level, std::size_t page) {
    if (!levels_[level]) levels_[level] = std::make_unique<Level>();
    levels_[level]->is_used[page / 64] |= std::uint64_t{1} << (page % 64);
    Buffer<Item>& items = levels_[level]->items[page];
    items.room(items.empty() ? std::max<std::size_t>(levels_[level]->usual_items, 1) : 1);
    return items;
  }

  Buffer<Item> take_page(std::size_t level, std::size_t page) {
    levels_[level]->is_used[page / 64] &= ~(std::uint64_t{1} << (page % 64));
    constexpr std::size_t most_reserved_items = 2048;
    const std::size_t items = levels_[level]->items[page].size();
    levels_[level]->usual_items = std::min(items + (items / 4), most_reserved_items);
    return std::exchange(levels_[level]->items[page], {});
  }

  /// Calls `visit(page)` for each page before `end` that has items, in order.
  template <class Visit>
  void for_each_page(std::size_t level, std::size_t end, Visit visit) {
    for (std::size_t first = 0; levels_[level] && first < end; first += 64) {
      for (std::uint64_t used = levels_[level]->is_used[first / 64]; used != 0; used &= used - 1) {
        const std::size_t page = first + static_cast<std::size_t>(std::countr_zero(used));
        if (page < end) visit(page);
      }
    }
  }

  template <class Give>
  void split(Buffer<Item> items, Time limit, Give give) {
    Item* before = items.begin();
    for (const Item& item : items) {
      if (item.time < limit) {
        *before++ = item;
      } else {
        place(item);
      }
    }
    items.set_end(before);
    give(items);
  }

  std::array<std::unique_ptr<Level>, levels> levels_;
  /// What came from before the last limit.
  Buffer<Item> behind_;
  Time base_ = start_of_time;
  std::size_t size_ = 0;
  Buffer<Item> sorted_;
  Buffer<Item> taken_;
};

}  // namespace tenon::join
