#pragma once

#include <span>

#include "base/function_ref.h"
#include "base/hash.h"
#include "join/fifo.h"
#include "join/series.h"

namespace tenon::join {

/// The rows of the keys of an aggregate join that have few: one queue for all keys, with hash chains.
///
/// Releasing a row unlinks nothing, since a position that has left the queue ends its chain. The hash has no
/// seed, so a run can be repeated to the last bit of a sum. Keys that are made to collide gain nothing by it:
/// the owner takes a long chain away, whatever keys it has.
class ShortKeys {
 public:
  /// The low bits of a position in the queue.
  using Position = std::uint32_t;

  struct Link {
    Time time;
    Key key;
    RowId row;
    /// The link that was the head of its chain before it.
    Position next;
    std::uint16_t branch;
    enum Status : std::uint16_t { counted, unseen, moved } status;

    Series::Entry entry() const { return {time, row, 0, status == unseen ? 1U : 0U}; }
  };
  using VisitLink = FunctionRef<void(const Link&)>;

  /// It differs from the one that chose the shard.
  static std::uint64_t hash(Key key) { return mix(~key); }

  /// The chains by value, so that a loop keeps them in registers. They last until links come or go.
  class Chains {
   public:
    Position& head(Key key) const { return heads_[hash(key) >> shift_]; }
    bool holds(Position position) const { return offset(position) < size_; }
    Link& operator[](Position position) const { return links_[offset(position)]; }

    /// Any position will do. Unless it is inlined at once, g++ finds that it has no effect and drops it.
    [[gnu::always_inline]] void prefetch(Position position) const {
      __builtin_prefetch(&links_[offset(position) * static_cast<Position>(holds(position))]);
    }

   private:
    friend class ShortKeys;
    Position offset(Position position) const { return position - first_; }

    Fifo<Link>::View links_;
    Position* heads_ = nullptr;
    int shift_ = 0;
    Position first_ = 0;
    Position size_ = 0;
  };

  ShortKeys() { relink(0); }

  Chains chains();
  std::size_t size() const { return links_.size(); }
  /// Whether a link has ever been earlier than the one before it.
  bool has_disorder() const { return has_disorder_; }

  void add(std::span<const Link> links);

  /// Whether the chain of this key has more links than that.
  bool is_longer(Key key, std::size_t links);
  /// Removes the chain of this key, and gives its links in the order in which they were added.
  void take_chain(Key key, VisitLink visit);

  /// Removes links that are earlier than `start`, and gives those that are unseen.
  void release(Time start, VisitLink on_unseen);

  template <class Visit>
  void for_each(Visit visit) {
    const Fifo<Link>::View links = links_.view();
    for (std::size_t i = 0; i < links_.size(); ++i) {
      if (links[i].status != Link::moved) visit(links[i]);
    }
  }

  std::size_t allocated_bytes() const { return links_.allocated_bytes() + heads_.allocated_bytes(); }

 private:
  /// Makes the chains afresh, with heads for so many links.
  void relink(std::size_t links);
  void pop_earlier(Time start, VisitLink on_unseen);
  void sweep(Time start, VisitLink on_unseen);

  Fifo<Link> links_;
  Buffer<Position> heads_;
  Fifo<Link>::Position next_relink_ = 0;
  Fifo<Link>::Position next_sweep_ = 0;
  Time latest_ = start_of_time;
  bool has_disorder_ = false;
};

}  // namespace tenon::join
