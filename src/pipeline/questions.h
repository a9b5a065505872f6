#pragma once

#include <exception>

#include "join/key_table.h"
#include "join/pool.h"
#include "pipeline/items.h"
#include "tenon/detail/keys.h"
#include "tenon/options.h"

namespace tenon::detail {

/// What a lookup has asked, or has yet to ask, for one key.
struct Question {
  enum class State : std::uint8_t { unasked, open, answered, failed };

  join::Links links;
  State state = State::unasked;
  /// The items that wait for it, and the cache.
  std::uint32_t users = 0;
  /// Null for a miss.
  const void* value = nullptr;
  /// Set if the value is the lookup's own.
  RowId stored_value = join::no_row;
  std::exception_ptr error;

  /// Set while it is in the cache.
  RowId key = join::no_row;
  std::uint64_t hash = 0;
  Time expiry = end_of_time;
};

/// A lookup's questions with their answers, and the cache through which items of one key share a question.
class Questions {
 public:
  using Handle = std::uint32_t;

  Questions(const KeyType& key_type, const ItemType& value_type, const LookupOptions& options);

  Question& operator[](Handle handle) { return pool_[handle]; }
  ItemStore& values() { return values_; }

  /// These two count the caller as a user. The second may move from the key.
  Handle fresh();
  Handle cached(void* key, Time now);
  void release(Handle handle);

  void answer(Handle handle, const void* value, RowId stored_value, Time now);
  /// A failure is not remembered.
  void fail(Handle handle, std::exception_ptr error);

 private:
  void evict(Handle handle);

  const KeyType& key_type_;
  const LookupOptions options_;
  const std::uint64_t seed_ = random_seed();
  ItemStore keys_;
  ItemStore values_;
  join::Pool<Question> pool_;
  /// Of two keys with one hash, only the later is cached.
  join::KeyTable<Handle> by_hash_;
  /// The one used longest ago is first.
  join::PoolList by_use_;
};

}  // namespace tenon::detail
