#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/limits.h"
#include "join/time_sort.h"

namespace tenon::join {

/// Holds items until a limit passes their time, and then gives them in the order of `sort_by_time`.
///
/// It is a radix heap, like a calendar that shows today by the hour and next year by the month: an item's
/// level is the highest byte in which its time differs from the last limit, and its page is that byte. A new
/// limit mostly splits one page only, so an item is seldom moved, however wide the disorder is.
///
/// Just before a high byte turns over, one page gets every item. It grows by whole sheets, and is spread over
/// lower pages a sheet at a time, so that those rare moments need no large buffer and no second copy.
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
    while (const std::optional<PageName> name = first_page()) {
      const std::size_t top = limit == end_of_time ? levels : level_of(limit, base_);
      const PageName of_limit{top, top < levels ? page_of(limit, top) : 0};
      if (*name > of_limit) break;
      Page page = take_page(*name);
      if (!page.full_sheets.empty()) {
        spread(std::move(page), limit);
      } else if (*name < of_limit) {
        give(page.items);
      } else {
        base_ = limit;
        split(std::move(page.items), limit, give);
        break;
      }
    }
    base_ = limit == end_of_time ? start_of_time : limit;
  }

  /// Calls `visit(item)`. Items of one time come in the order in which they were added. It must leave the
  /// times as they are.
  template <class Visit>
  void for_each(Visit visit) {
    for (Item& item : behind_) visit(item);
    for (const std::unique_ptr<Level>& level : levels_) {
      for (std::size_t word = 0; level && word < level->is_used.size(); ++word) {
        for (std::uint64_t used = level->is_used[word]; used != 0; used &= used - 1)
          level->pages[(word * 64) + static_cast<std::size_t>(std::countr_zero(used))].for_each(visit);
      }
    }
  }

  /// Pages are about two thirds full.
  std::size_t allocated_bytes() const {
    return (size_ * sizeof(Item) * 3 / 2) + taken_.allocated_bytes() + sorted_.allocated_bytes();
  }

 private:
  static constexpr std::size_t levels = 8;
  static constexpr std::size_t pages_per_level = 256;
  static constexpr std::size_t sheet_items = limits::block_bytes / sizeof(Item);

  struct Page {
    /// The last to come.
    Buffer<Item> items;
    std::vector<Buffer<Item>> full_sheets;

    void for_each(auto&& visit) {
      for (Buffer<Item>& sheet : full_sheets) std::ranges::for_each(sheet, std::ref(visit));
      std::ranges::for_each(items, std::ref(visit));
    }
  };

  /// Names compare as the times of their pages do.
  struct PageName {
    std::size_t level;
    std::size_t number;

    auto operator<=>(const PageName&) const = default;
  };

  struct Level {
    std::array<Page, pages_per_level> pages;
    std::array<std::uint64_t, pages_per_level / 64> is_used{};
    /// A new page gets room for somewhat more than the last one had.
    std::size_t usual_items = 0;
  };

  static std::uint64_t bits_of(Time time) {
    return static_cast<std::uint64_t>(time) ^ (std::uint64_t{1} << 63);
  }
  static std::size_t level_of(Time time, Time base) {
    return static_cast<std::size_t>(63 - std::countl_zero(static_cast<std::uint64_t>(time ^ base) | 1)) / 8;
  }
  static std::size_t page_of(Time time, std::size_t level) {
    return (bits_of(time) >> (8 * level)) % pages_per_level;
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
    Buffer<Item>* items = levels_[level] ? &levels_[level]->pages[page].items : nullptr;
    if (items == nullptr || items->size() == items->capacity()) [[unlikely]] {
      items = &make_room(level, page);
    }
    Item* const place = items->add_in_room();
    *place = item;
    // Too many pages fill at once for the processor to see that each is written in order.
    prefetch_to_write(place + 1, cache_line_bytes);
  }

  /// A page that is not in use has no memory.
  [[gnu::noinline]] Buffer<Item>& make_room(std::size_t level, std::size_t number) {
    if (!levels_[level]) levels_[level] = std::make_unique<Level>();
    levels_[level]->is_used[number / 64] |= std::uint64_t{1} << (number % 64);
    Page& page = levels_[level]->pages[number];
    // A page of the lowest level has a single time, and can't be spread.
    if (level > 0 && page.items.size() >= sheet_items) {
      page.full_sheets.push_back(std::move(page.items));
      page.items.reserve(sheet_items);
    } else {
      page.items.room(page.items.empty() ? std::max<std::size_t>(levels_[level]->usual_items, 1) : 1);
    }
    return page.items;
  }

  std::optional<PageName> first_page() const {
    for (std::size_t level = 0; level < levels; ++level) {
      for (std::size_t word = 0; levels_[level] && word < levels_[level]->is_used.size(); ++word) {
        if (const std::uint64_t used = levels_[level]->is_used[word]; used != 0)
          return PageName{level, (word * 64) + static_cast<std::size_t>(std::countr_zero(used))};
      }
    }
    return std::nullopt;
  }

  Page take_page(PageName name) {
    Level& level = *levels_[name.level];
    level.is_used[name.number / 64] &= ~(std::uint64_t{1} << (name.number % 64));
    constexpr std::size_t most_reserved_items = 2048;
    const std::size_t items = level.pages[name.number].items.size();
    level.usual_items = std::min(items + (items / 4), most_reserved_items);
    return std::exchange(level.pages[name.number], {});
  }

  /// For the first page. The base moves into it, which leaves every other page as it is.
  void spread(Page page, Time limit) {
    Time least = limit;
    page.for_each([&least](const Item& item) { least = std::min(least, item.time); });
    base_ = least;
    page.full_sheets.push_back(std::move(page.items));
    for (Buffer<Item>& sheet : page.full_sheets) {
      for (const Item& item : std::exchange(sheet, {})) put_in_page(item, least);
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
