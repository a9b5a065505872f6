#pragma once

#include "base/function_ref.h"
#include "join/key_table.h"
#include "pipeline/items.h"
#include "tenon/detail/keys.h"

namespace tenon::detail {

class HoldingsReader;
class HoldingsWriter;
class Traits;

/// Turns keys into the words that a kernel takes. An integer is its own word; any other key is numbered.
class KeyWords {
 public:
  /// With `numbers_nulls`, an empty key has a word of its own too.
  KeyWords(const KeyType& type, bool numbers_nulls);

  /// It may move from the keys. Writes `null_key` or 0 into the flags, and returns whether any is set.
  bool number(const ItemBuffer& keys, join::Key* words, std::uint8_t* flags);

  /// The key that a word stands for. `room` is used if it has to be made, and needs no clearing.
  AnyItem key_of(join::Key word, bool is_null, void* room) const;
  const ItemType& stored_type() const { return *type_.stored; }

  using VisitWords = FunctionRef<void(FunctionRef<void(join::Key)>)>;
  /// Forgets the keys that are not visited. `rows` is how many there are to visit.
  void collect_if_due(bool has_backlog, std::size_t rows, VisitWords visit);

  void describe(Traits& traits) const;
  /// What stands for a word in a record. Keys that are numbered go into the node's first log.
  std::uint64_t save(HoldingsWriter& out, join::Key word);
  join::Key restore(HoldingsReader& in, std::uint64_t saved);

 private:
  struct Entry {
    std::uint64_t hash;
    /// The next key that has this hash.
    std::uint32_t next;
  };

  RowId find_or_add(void* key, std::uint64_t hash);
  void link(RowId id, std::uint64_t hash);

  const KeyType& type_;
  const bool is_numbered_;
  const std::uint64_t seed_ = random_seed();
  ItemStore keys_;
  Buffer<Entry> entries_;
  join::KeyTable<std::uint32_t> by_hash_;
};

}  // namespace tenon::detail
