#pragma once

#include "pipeline/call.h"
#include "pipeline/key_words.h"
#include "tenon/detail/nodes.h"

// How items come into a node that has a kernel.
namespace tenon::detail {

/// Works out what a kernel needs to know of a chunk, and reports on the chunk's items.
class Intake {
 public:
  Intake(Node& node, std::size_t input, const KeyFunction& key, KeyWords& words, bool is_timed);

  /// Leaves out the items whose key function fails. What it gives has no row ids, and lasts until the next
  /// call.
  join::Arrivals admit(const Chunk& chunk);
  /// The items that were admitted.
  Chunk& chunk() { return chunk_; }

  Subject subject(std::size_t position);
  void report_late(std::size_t position, Time in_time_until, OnLate policy);

 private:
  Node& node_;
  const std::size_t input_;
  const bool is_timed_;
  Call key_of_;
  KeyWords& words_;
  Room key_;
  bool has_warned_ = false;

  Chunk chunk_;
  std::array<join::Key, chunk_items> keys_;
  std::array<std::uint8_t, chunk_items> flags_;
};

/// The items that a kernel knows by their numbers, with the times and stamps that their results will need.
class HeldItems {
 public:
  HeldItems(const KeyedInput& given, std::size_t input)
      : store_(*given.node->type), codec_(*given.codec), log_(1 + input) {}

  /// Points the chunk at where its items are now. The numbers last until the next call.
  const RowId* keep(Chunk& chunk, bool keeps_times);
  /// Of an item that the last call kept.
  std::size_t position_of(RowId id) const;

  ItemStore& store() { return store_; }
  const ItemStore& store() const { return store_; }
  Time time(RowId id) const { return times_.empty() ? no_time : times_[id]; }
  Time stamp(RowId id) const { return stamps_.empty() ? start_of_time : stamps_[id]; }

  const ItemCodec& codec() const { return codec_; }
  /// What stands for an item in a record.
  std::uint64_t save(HoldingsWriter& out, RowId id);
  RowId restore(HoldingsReader& in, std::uint64_t saved);

 private:
  ItemStore store_;
  const ItemCodec& codec_;
  std::size_t log_;
  Buffer<Time> times_;
  /// Empty until an item has one.
  Buffer<Time> stamps_;
  std::array<RowId, chunk_items> ids_;
  std::array<void*, chunk_items> addresses_;
};

}  // namespace tenon::detail
