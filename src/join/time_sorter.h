#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/time.h"

namespace tenon::join {

/// Finds the stable order of times, by radix. It keeps its memory from one use to the next.
class TimeOrder {
 public:
  /// Room for the times, which the caller writes.
  Time* prepare(std::size_t count) {
    times_.resize(count);
    return times_.data();
  }
  /// Their positions, earliest first.
  std::span<const std::uint32_t> sort();

  std::size_t allocated_bytes() const;

 private:
  Buffer<Time> times_;
  std::array<Buffer<std::uint32_t>, 2> order_;
  Buffer<std::uint32_t> counts_;
};

/// Holds items, which have a member `time`, until a limit passes them, and then gives them in time order.
/// Items of one time keep the order in which they were added.
///
/// It is a radix heap: bucket n holds the times whose highest difference from the last limit is bit n - 1.
/// A new limit splits one bucket only, so an item is moved a few times however wide the disorder is.
template <class Item>
class TimeSorter {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void add(const Item& item) {
    buckets_[bucket_of(item.time)].push_back(item);
    ++size_;
  }

  /// Removes the items before the limit; `end_of_time` takes all. They last until the next call.
  std::span<const Item> take_before(Time limit) {
    taken_.clear();
    if (size_ == 0) return {};
    if (limit == end_of_time) {
      for (Buffer<Item>& bucket : buckets_) take_whole(bucket);
      base_ = start_of_time;
    } else if (limit < base_) {
      split(0, limit);
    } else {
      const std::size_t straddling = bucket_of(limit);
      for (std::size_t i = 0; i < straddling; ++i) take_whole(buckets_[i]);
      if (limit > base_) {
        base_ = limit;
        split(straddling, limit);
      }
    }
    size_ -= taken_.size();
    return sorted();
  }

  /// Calls `visit(item)`. Items of one time come in their order. It must leave the times as they are.
  template <class Visit>
  void for_each(Visit visit) {
    for (Buffer<Item>& bucket : buckets_) {
      for (Item& item : bucket) visit(item);
    }
  }

  std::size_t allocated_bytes() const {
    std::size_t bytes = taken_.allocated_bytes() + spare_.allocated_bytes() + order_.allocated_bytes();
    for (const Buffer<Item>& bucket : buckets_) bytes += bucket.allocated_bytes();
    return bytes;
  }

 private:
  // Bucket 0 is for what comes from behind the last limit, and bucket 1 for the limit itself.
  std::size_t bucket_of(Time time) const {
    return time < base_ ? 0 : 1 + std::bit_width(static_cast<std::uint64_t>(time ^ base_));
  }

  void take_whole(Buffer<Item>& bucket) {
    if (bucket.empty()) return;
    taken_.append(bucket);
    bucket = {};
  }

  void split(std::size_t index, Time limit) {
    const Buffer<Item> items = std::move(buckets_[index]);
    Item* taken = taken_.room(items.size());
    for (const Item& item : items) {
      if (item.time < limit) {
        *taken++ = item;
      } else {
        buckets_[bucket_of(item.time)].push_back(item);
      }
    }
    taken_.set_end(taken);
  }

  std::span<const Item> sorted() {
    if (std::ranges::is_sorted(taken_, {}, &Item::time)) return taken_;
    Time* times = order_.prepare(taken_.size());
    for (const Item& item : taken_) *times++ = item.time;
    spare_.resize(taken_.size());
    Item* out = spare_.data();
    for (const std::uint32_t position : order_.sort()) *out++ = taken_[position];
    return spare_;
  }

  std::array<Buffer<Item>, 66> buckets_;
  Time base_ = start_of_time;
  std::size_t size_ = 0;
  Buffer<Item> taken_;
  Buffer<Item> spare_;
  TimeOrder order_;
};

}  // namespace tenon::join
