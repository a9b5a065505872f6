#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "base/limits.h"
#include "join/arrivals.h"
#include "join/time_rule.h"

namespace tenon::join {

/// A place in a ring. It counts up from 1, is taken modulo the capacity, and lasts until the next `reserve`.
using RingPosition = std::uint32_t;

/// A row in a ring.
struct RingEntry {
  enum Flag : std::uint32_t {
    matched = 1,
    released = 2,
    walked = 4,  ///< A probe that matched it has gone on to the older rows of its chain.
  };
  static constexpr int flag_bits = 3;

  Key key;
  RowId row;
  RingPosition next;
  /// Above its flags, it has the number of windows before `last`.
  std::uint32_t state;
  /// The end of its extent.
  std::int64_t last;

  static RingEntry of(Key key, RowId row, Extent extent) {
    return {key, row, 0, static_cast<std::uint32_t>(extent.last - extent.first) << flag_bits, extent.last};
  }
  bool has(Flag flag) const { return (state & flag) != 0; }
  /// Returns whether this is its first match.
  bool match() { return (std::exchange(state, state | matched) & matched) == 0; }
  Extent extent() const { return {last - (state >> flag_bits), last}; }
  void set_first(std::int64_t first) {
    state = (state & ((1U << flag_bits) - 1)) | (static_cast<std::uint32_t>(last - first) << flag_bits);
  }
};

/// The rows that one side of an interval or window join holds: a ring in the order of arrival, with hash
/// chains.
///
/// Releasing rows moves the tail and unlinks nothing, since a link that points behind the tail is dead. A
/// chain is of one key and one stretch of time, so a hot key's probe meets only the rows near its own time.
class RowRing {
 public:
  using Entry = RingEntry;
  using Position = RingPosition;

  /// The ring's arrays by value, so that a loop keeps them in registers.
  struct Entries {
    Entry* entries;
    Position mask;

    Entry& operator[](Position position) const { return entries[position & mask]; }
    void prefetch(Position position) const { __builtin_prefetch(&(*this)[position]); }
  };
  struct Chains {
    Position* heads;
    std::uint64_t seed;
    int shift;
    int stretch_bits;

    std::int64_t stretch(std::int64_t last) const { return last >> stretch_bits; }
    std::uint64_t hash(Key key) const { return mix(key ^ seed); }
    /// Neighbouring stretches of a key never share a slot, so a probe of both meets no row twice.
    std::uint32_t slot(std::uint64_t hash, std::int64_t stretch) const {
      return static_cast<std::uint32_t>((hash + (static_cast<std::uint64_t>(stretch) * 0x9E3779B97F4A7C15)) >>
                                        shift);
    }
  };

  /// `marked_windows`: for how many windows of each row to remember whether it matched there.
  RowRing(std::uint64_t reach, std::size_t marked_windows);

  Position tail() const { return tail_; }
  Position head() const { return head_; }
  std::size_t size() const { return head_ - tail_; }
  /// Whether it is so large that to read a row at random is also to miss the TLB.
  bool is_vast() const { return size() * sizeof(Entry) > limits::vast_table_bytes; }
  /// No row's extent ends outside this.
  Extent ends() const { return ends_; }
  Entries entries() { return {entries_.data(), static_cast<Position>(entries_.size() - 1)}; }

  /// Makes room after the head, where the caller writes new rows, with their marks clear.
  void reserve(std::size_t rows);
  /// Moves the new rows before `end` together, without those that are released. Returns where they end now.
  Position close_gaps(Position end);
  /// Holds the new rows before `end`.
  void keep(Position end);
  /// Links the rows that are not linked yet. A side that no one probes is never linked.
  Chains chains(ParallelFor parallel_for);

  bool has_marks() const { return mark_words_ > 0; }
  bool is_marked(Position position, std::int64_t window) {
    return (mark_word(position, window) & mark_bit(position, window)) != 0;
  }
  void mark(Position position, std::int64_t window) {
    mark_word(position, window) |= mark_bit(position, window);
  }

  /// Calls `sweep(begin, end)` for each page of rows that may have an extent that starts before the cutoff.
  /// It releases rows, and returns the least start among the rest.
  template <class Sweep>
  void sweep_pages(std::int64_t cutoff, Sweep sweep) {
    for (Position begin = tail_; begin < head_;) {
      const Position end = std::min(head_, (begin | (page_rows - 1)) + 1);
      std::int64_t& due = page_due(begin);
      if (due < cutoff) due = sweep(begin, end);
      if (due == end_of_time && begin == tail_) tail_ = end;
      begin = end;
    }
    if (size() == 0) ends_ = no_ends;
  }

  template <class Visit>
  void for_each(Visit visit) {
    const Entries all = entries();
    for (Position position = tail_; position < head_; ++position) {
      if (!all[position].has(Entry::released)) visit(position, all[position]);
    }
  }

  /// The first that `for_each` would give, or `no_row`.
  RowId oldest_row() const;
  std::size_t allocated_bytes() const;

 private:
  static constexpr Position page_rows = 128;
  static constexpr Extent no_ends{end_of_time, start_of_time};

  std::size_t index(Position position) const { return position & (entries_.size() - 1); }
  std::int64_t& page_due(Position position) { return page_due_[index(position) / page_rows]; }
  std::uint64_t* marks(Position position) { return marks_.data() + (index(position) * mark_words_); }
  std::size_t mark_index(Position position, std::int64_t window) const {
    return static_cast<std::size_t>(entries_[index(position)].last - window);
  }
  std::uint64_t& mark_word(Position position, std::int64_t window) {
    return marks(position)[mark_index(position, window) / 64];
  }
  std::uint64_t mark_bit(Position position, std::int64_t window) const {
    return std::uint64_t{1} << (mark_index(position, window) % 64);
  }

  void resize(std::size_t capacity);
  bool can_grow_in_place() const;
  void repack(std::size_t more_rows);
  void link(Chains chains, Position first, std::span<Position> own_heads);

  Buffer<Entry> entries_;
  Buffer<std::uint64_t> marks_;
  /// For each page: no extent that is held there starts before this.
  Buffer<std::int64_t> page_due_;
  Buffer<Position> heads_;
  Position tail_ = 1;
  Position head_ = 1;
  Position linked_ = 1;
  Extent ends_ = no_ends;
  std::uint64_t seed_ = random_seed();
  int stretch_bits_;
  std::size_t mark_words_;
};

}  // namespace tenon::join
