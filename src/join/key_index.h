#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "join/keyed_list.h"

namespace tenon::join {

/// Finds the rows of a key in a list that only grows. Every call is given that list.
///
/// It is built to be small and to miss the cache once. It has a slot for the newest row of each key, and no
/// keys: a byte of the hash tells nearly all others apart. Only a key that has several rows pays for a chain.
class KeyIndex {
 public:
  using Position = std::uint32_t;
  using Rows = KeyedList::View;
  static constexpr std::size_t most_rows = (std::size_t{1} << 30) - 1;

  /// Leads to a row, or is empty.
  class Link {
   public:
    Link() = default;
    Link(Position position, bool has_older) : bits_((position << 2) | (has_older ? 3U : 2U)) {}

    explicit operator bool() const { return bits_ != 0; }
    /// 0 if it is empty.
    Position position() const { return bits_ >> 2; }
    /// Whether the chain goes on, to an older row of the key.
    bool has_older() const { return (bits_ & 1) != 0; }

   private:
    std::uint32_t bits_;
  };

  /// `once_only` is for a caller that needs to meet each row once, and after that only to know that the key
  /// is there. A chain that has been given is then cut off behind its newest row, though it may come back.
  enum class Chains : bool { whole, once_only };

  explicit KeyIndex(Chains chains) : chains_(chains) {}

  /// Takes in the rows that have been added since the last call.
  void extend(Rows rows, ParallelFor parallel_for);
  /// Writes for each of the askers a link to the newest row of its key. There must be a row.
  void find(Rows rows, std::span<const Key> askers, Link* newest);

  /// For a row whose link says that there is one.
  const Link& older(Position position) const { return older_[position]; }

  std::size_t allocated_bytes() const;

 private:
  static constexpr std::size_t bucket_slots = 12;
  static constexpr std::uint32_t all_slots = (1U << bucket_slots) - 1;
  /// A byte of a key's hash, four times over. It is never 0, which marks a free slot.
  using Tag = std::uint32_t;

  struct Bucket {
    std::array<std::uint8_t, bucket_slots> tags;
    std::uint16_t used;
    /// A bit for each class of tags. It is set if such a key found the bucket full, and went on to the next.
    std::uint16_t passed;
    std::array<Link, bucket_slots> links;

    /// Both have a bit for each slot.
    std::uint32_t slots_with(Tag tag, std::uint32_t among) const;
    /// Of the first of these slots, or of the last slot if there is none, so that no caller need branch.
    Link& first_link(std::uint32_t slots) {
      return links[std::countr_zero(slots | (1U << (bucket_slots - 1)))];
    }
    void add(Tag tag, Position position);
    bool is_full() const { return used == bucket_slots; }
    static std::uint16_t class_of(Tag tag) { return static_cast<std::uint16_t>(1U << (tag % 16)); }
  };
  static_assert(sizeof(Bucket) == cache_line_bytes);

  /// A key on its way through the buckets.
  struct Search {
    /// Of the row that has the key.
    Position position;
    std::uint32_t bucket;
    Tag tag;
    /// A bit for each of the bucket's slots that may still have it.
    std::uint32_t untried;
  };

  /// The buckets by value, so that a loop keeps all that it needs in registers.
  struct Table {
    Bucket* buckets;
    std::uint32_t size;
    /// A search goes round within its part, so that threads can fill the parts side by side.
    std::uint32_t part_size;
    std::uint64_t seed;

    Search start(Key key, Position position) const;
    std::uint32_t after(std::uint32_t bucket) const;
  };

  Table table();
  std::size_t try_slots(Rows rows, const Key* askers, std::size_t count, Link* newest);
  std::size_t move_on(std::size_t count);
  std::span<Search> add_plainly_new(std::span<Search> searches, Rows rows, std::size_t next_row);
  /// The new rows whose searches start at these buckets. Both return whether a key was there already.
  bool add_rows(Rows rows, std::span<const Bucket> own);
  bool add(Table all, const Rows& rows, Search search);

  Chains chains_;
  std::uint64_t seed_ = random_seed();
  Buffer<Bucket> buckets_;
  std::size_t parts_ = 1;
  std::size_t indexed_ = 0;
  /// By position. It is not written while all keys differ, so its large pages are not resident.
  Buffer<Link> older_;
  bool has_chains_ = false;
  Buffer<Search> searches_;
};

}  // namespace tenon::join
