#include "pipeline/questions.h"

namespace tenon::detail {

Questions::Questions(const KeyType& key_type, const ItemType& value_type, const LookupOptions& options)
    : key_type_(key_type), options_(options), keys_(*key_type.stored), values_(value_type) {}

Questions::Handle Questions::fresh() { return pool_.add({.users = 1}); }

Questions::Handle Questions::cached(void* key, Time now) {
  std::uint64_t hash = 0;
  std::uint8_t is_null = 0;
  if (key_type_.digest(key, 1, seed_, &hash, &is_null)) return fresh();
  if (const Handle* found = by_hash_.find(hash)) {
    const Handle handle = *found;
    Question& question = pool_[handle];
    if (now < question.expiry && key_type_.equal(key, keys_[question.key])) {
      by_use_.remove(pool_, handle);
      by_use_.append(pool_, handle);
      ++question.users;
      return handle;
    }
    evict(handle);
  }
  if (by_hash_.size() == options_.cache_size) evict(by_use_.first);
  const Handle handle = pool_.add({.users = 2, .key = keys_.keep(key, true), .hash = hash});
  *by_hash_.insert(hash).first = handle;
  by_use_.append(pool_, handle);
  return handle;
}

void Questions::release(Handle handle) {
  Question& question = pool_[handle];
  if (--question.users > 0) return;
  if (question.stored_value != join::no_row) values_.release(question.stored_value);
  question.error = nullptr;
  pool_.give_back(handle);
}

void Questions::evict(Handle handle) {
  by_hash_.erase(pool_[handle].hash);
  by_use_.remove(pool_, handle);
  keys_.release(std::exchange(pool_[handle].key, join::no_row));
  release(handle);
}

void Questions::answer(Handle handle, const void* value, RowId stored_value, Time now) {
  Question& question = pool_[handle];
  question.state = Question::State::answered;
  question.value = value;
  question.stored_value = stored_value;
  if (options_.cache_ttl) question.expiry = shifted(now, options_.cache_ttl->count());
}

void Questions::fail(Handle handle, std::exception_ptr error) {
  pool_[handle].state = Question::State::failed;
  pool_[handle].error = std::move(error);
  if (pool_[handle].key != join::no_row) evict(handle);
}

}  // namespace tenon::detail
