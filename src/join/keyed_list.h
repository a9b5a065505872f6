#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/buffer.h"
#include "join/arrivals.h"

namespace tenon::join {

/// The rows that one side of a keyed join holds, in the order of their arrival.
///
/// A join without times holds the most rows, so each takes only the bytes that the greatest key and row id
/// need. When one comes that needs more bits, all are written again.
class KeyedList {
  /// A row is its key, and then one word: from the lowest bit, whether it has matched, the low half of its
  /// id, and the high half. An id is often two small numbers, such as a batch and a place in it.
  struct Layout {
    static Layout holding(Key all_keys, RowId all_rows);

    std::uint64_t word_of(RowId row, std::uint64_t matched) const {
      return ((((row >> 32) << low_bits) | static_cast<std::uint32_t>(row)) << 1) | matched;
    }
    RowId row_of(std::uint64_t word) const {
      const std::uint64_t halves = (word & word_mask) >> 1;
      return ((halves >> low_bits) << 32) | (halves & low_mask);
    }
    bool operator==(const Layout&) const = default;

    std::size_t key_bytes;
    std::size_t bytes;
    int low_bits;
    std::uint64_t key_mask;
    std::uint64_t word_mask;
    std::uint64_t low_mask;
  };

 public:
  /// A row's id, and the byte whose lowest bit says whether it has matched. Good until the list changes.
  class Row {
   public:
    Row(RowId id, std::uint8_t* mark) : row(id), mark_(mark) {}

    bool is_matched() const { return (*mark_ & 1) != 0; }
    /// Returns whether this is its first match.
    bool match() {
      const bool is_first = !is_matched();
      *mark_ |= 1;
      return is_first;
    }

    RowId row;

   private:
    std::uint8_t* mark_;
  };

  /// The list by value, so that a loop keeps all that it needs in registers. Good until the list changes.
  class View {
   public:
    std::size_t size() const { return size_; }
    Key key(std::size_t position) const { return load(start(position)) & layout_.key_mask; }
    Row operator[](std::size_t position) const {
      std::uint8_t* const word = start(position) + layout_.key_bytes;
      return {layout_.row_of(load(word)), word};
    }

    std::uint8_t* start(std::size_t position) const {
      assert(position < size_);
      return bytes_ + (position * layout_.bytes);
    }
    /// Both ends, since a row may reach into the next cache line.
    void prefetch(std::size_t position) const {
      __builtin_prefetch(start(position));
      __builtin_prefetch(start(position) + layout_.key_bytes + sizeof(RowId) - 1);
    }

   private:
    friend class KeyedList;
    View(std::uint8_t* bytes, std::size_t size, Layout layout)
        : bytes_(bytes), size_(size), layout_(layout) {}

    /// It may read into the next row, or the buffer's padding.
    static std::uint64_t load(const std::uint8_t* place) {
      static_assert(std::endian::native == std::endian::little);
      std::uint64_t word = 0;
      std::memcpy(&word, place, sizeof(word));
      return word;
    }

    std::uint8_t* bytes_;
    std::size_t size_;
    Layout layout_;
  };

  View view() { return {bytes_.data(), size_, layout_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// Pages that the list has not reached yet are not resident, so they are left out.
  std::size_t used_bytes() const { return bytes_.size(); }

  /// `matched` has 1 for each row that has matched, and else 0.
  void append(std::span<const Key> keys, std::span<const RowId> rows, std::span<const std::uint8_t> matched);
  void rename(std::size_t position, RowId row);

 private:
  /// `all_keys` has every bit that any of the keys has, and `all_rows` likewise.
  void make_fit(Key all_keys, RowId all_rows);

  Buffer<std::uint8_t> bytes_;
  std::size_t size_ = 0;
  Key all_keys_ = 0;
  RowId all_rows_ = 0;
  Layout layout_ = Layout::holding(0, 0);
};

}  // namespace tenon::join
