#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "base/time.h"

namespace tenon::join {

/// An item has a member `time`, or a function of that name.
template <class Item>
Time time_of(const Item& item) {
  return std::invoke(&Item::time, item);
}

/// If it has `yields()` too, and that is true, it follows the other items of its time.
template <class Item>
bool yields(const Item& item) {
  if constexpr (requires { item.yields(); }) {
    return item.yields();
  } else {
    return false;
  }
}

template <class Item>
bool goes_before(const Item& a, const Item& b) {
  return (static_cast<int>(time_of(a) < time_of(b)) |
          (static_cast<int>(time_of(a) == time_of(b)) & static_cast<int>(yields(a) < yields(b)))) != 0;
}

template <class Item>
void insertion_sort(std::span<Item> items) {
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (!goes_before(items[i], items[i - 1])) continue;
    const Item item = items[i];
    std::size_t at = i;
    for (; at > 0 && goes_before(item, items[at - 1]); --at) items[at] = items[at - 1];
    items[at] = item;
  }
}

/// Writes the items to `out` in stable time order, and leaves `items` in any state.
///
/// One counting pass on the top bits of the times puts nearly every item in its place: times are either
/// spread out, or tie because their unit is coarse.
template <class Item>
void sort_by_time(std::span<Item> items, Item* out) {
  constexpr std::size_t few = 16;
  constexpr int widest_digit = 10;
  const std::span<Item> sorted(out, items.size());
  if (items.size() <= few) {
    std::ranges::copy(items, out);
    insertion_sort(sorted);
    return;
  }
  Time least = end_of_time;
  Time greatest = start_of_time;
  // From both ends, as each step waits for the one before.
  for (std::size_t front = 0, back = items.size() - 1; front <= back; ++front, --back) {
    least = std::min(least, std::min(time_of(items[front]), time_of(items[back])));
    greatest = std::max(greatest, std::max(time_of(items[front]), time_of(items[back])));
  }
  const auto offset = [least](Time time) {
    return static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(least);
  };
  const int digit_bits = std::min(static_cast<int>(std::bit_width(items.size())) - 1, widest_digit);
  const int shift = std::max(static_cast<int>(std::bit_width(offset(greatest))) - digit_bits, 0);
  const auto bucket = [=](const Item& item) {
    return (2 * (offset(time_of(item)) >> shift)) + (yields(item) ? 1 : 0);
  };
  const std::size_t buckets = (2 * (offset(greatest) >> shift)) + 2;

  std::array<std::uint32_t, std::size_t{2} << widest_digit> next;
  std::fill_n(next.begin(), buckets, 0);
  for (const Item& item : items) ++next[bucket(item)];
  std::uint32_t total = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < buckets; ++i) total += std::exchange(next[i], total);
  for (const Item& item : items) out[next[bucket(item)]++] = item;
  // Items of one time share their top bits, so those that yield are behind the others by now.
  if (shift == 0 || std::ranges::is_sorted(sorted, {}, [](const Item& item) { return time_of(item); }))
    return;

  for (std::size_t i = 1, begin = 0; i < buckets; begin = next[i], i += 2) {
    const std::size_t count = next[i] - begin;
    if (count <= few) continue;
    std::copy_n(out + begin, count, items.begin());
    sort_by_time(items.first(count), out + begin);
  }
  insertion_sort(sorted);
}

}  // namespace tenon::join
