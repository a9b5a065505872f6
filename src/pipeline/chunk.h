#pragma once

#include <array>
#include <optional>

#include "base/time.h"
#include "pipeline/items.h"
#include "tenon/detail/times.h"

// What flows along a pipeline's edges. All times are nanoseconds from 1970.
namespace tenon::detail {

/// At most `chunk_items` items, which last as long as the call that gets them.
struct Chunk {
  Items items = nullptr;
  std::size_t size = 0;
  /// Whether the node that gets them may move from them.
  bool is_owned = false;
  /// Null if no later node needs them. An item that has none has `no_time`.
  const Time* times = nullptr;
  /// Null if none is above its item's time.
  const Time* stamps = nullptr;
  /// Whether the items came while the run was under way. Their stamps are then those of their own source, and
  /// a slower input may yet lower them.
  bool is_live = false;

  Time time(std::size_t i) const { return times == nullptr ? no_time : times[i]; }
  Time stamp(std::size_t i) const { return stamps == nullptr ? start_of_time : stamps[i]; }

  /// Other items, in the place of these.
  Chunk with(Items others) const { return {others, size, true, times, stamps, is_live}; }
};

/// Puts a chunk together, item by item.
class ChunkBuilder {
 public:
  std::size_t size() const { return size_; }
  bool is_full() const { return size_ == chunk_items; }

  void add(void* item, Time time, Time stamp) {
    items_[size_] = item;
    times_[size_] = time;
    stamps_[size_++] = stamp;
    has_stamps_ |= stamp > time && time != no_time;
  }
  void add(const Chunk& from, std::size_t i) { add(from.items[i], from.time(i), from.stamp(i)); }

  /// It lasts until the next `add`.
  Chunk take(bool is_owned, bool has_times, bool is_live) {
    return {items_.data(),
            std::exchange(size_, 0),
            is_owned,
            has_times ? times_.data() : nullptr,
            std::exchange(has_stamps_, false) ? stamps_.data() : nullptr,
            is_live};
  }
  Chunk take_like(const Chunk& from) { return take(from.is_owned, from.times != nullptr, from.is_live); }

 private:
  std::array<void*, chunk_items> items_;
  std::array<Time, chunk_items> times_;
  std::array<Time, chunk_items> stamps_;
  std::size_t size_ = 0;
  bool has_stamps_ = false;
};

/// How far a node has come, after all that it has emitted.
struct Progress {
  /// `end_of_time` once it has ended, whether or not it has times.
  Time watermark = start_of_time;
  bool is_caught_up = false;
  /// Set while it is left out of the watermarks of the nodes that follow.
  std::optional<Time> idle_since;
  /// Whether the watermark may move with no item coming.
  bool follows_clock = false;

  static Progress at_end() { return {end_of_time, true}; }
  bool has_ended() const { return watermark == end_of_time; }
};

}  // namespace tenon::detail
