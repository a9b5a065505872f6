#include "run/lookup_answers.h"

#include "base/error.h"
#include "data/compare.h"
#include "data/gather.h"

namespace tenon::run {
namespace {

/// The slot, and the nodes of the list and the table.
constexpr std::size_t bytes_per_cached_key = 256;

[[noreturn]] void give_up() { throw Error("the lookup was interrupted"); }

}  // namespace

LookupAnswers::LookupAnswers(std::unique_ptr<Store> store, const plan::Asking& asking)
    : asking_(asking), store_(std::move(store)) {}

LookupAnswers::Slots LookupAnswers::request(const Batch& keys, Freshness freshness) {
  Slots slots(keys.rows);
  auto open = std::make_shared<Slots>();
  Buffer<std::uint32_t> to_ask;
  {
    const bool has_cache = asking_.cached_keys() > 0;
    const Clock::time_point now = Clock::now();
    Buffer<char> bytes;
    const std::lock_guard lock(mutex_);
    for (std::uint32_t row = 0; row < keys.rows; ++row) {
      if (has_cache) {
        bytes.clear();
        for (const ColumnPtr& part : keys.columns) append_key_bytes(*part, row, bytes);
        slots[row] = find({bytes.data(), bytes.size()}, freshness, now);
        if (slots[row]) continue;
      }
      slots[row] = open->emplace_back(std::make_shared<Slot>());
      to_ask.push_back(row);
      if (has_cache) remember({bytes.data(), bytes.size()}, slots[row]);
    }
    report_.asked += to_ask.size();
    report_.cached += keys.rows - to_ask.size();
  }
  if (to_ask.empty()) return slots;
  store_->ask(take(keys, to_ask), [this, open](std::size_t first, std::span<Answer> answers) {
    fill(std::span(*open).subspan(first), answers);
  });
  return slots;
}

std::shared_ptr<LookupAnswers::Slot> LookupAnswers::find(std::string_view key, Freshness freshness,
                                                         Clock::time_point now) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  if (freshness == Freshness::must_be_new || !serves(*found->second->slot, now)) {
    forget(found->second);
    return nullptr;
  }
  recency_.splice(recency_.begin(), recency_, found->second);
  return recency_.front().slot;
}

bool LookupAnswers::serves(const Slot& slot, Clock::time_point now) const {
  if (!slot.answered_at) return true;
  if (slot.answer.failure || (slot.answer.records.empty() && !asking_.caches_misses)) return false;
  return !asking_.cache_ttl_ns || now - *slot.answered_at < std::chrono::nanoseconds(*asking_.cache_ttl_ns);
}

void LookupAnswers::remember(std::string_view key, std::shared_ptr<Slot> slot) {
  if (recency_.size() == asking_.cached_keys()) forget(std::prev(recency_.end()));
  slot->is_cached = true;
  recency_.push_front({std::string(key), std::move(slot)});
  by_key_.emplace(recency_.front().key, recency_.begin());
  cached_bytes_ += bytes_per_cached_key + key.size();
}

void LookupAnswers::forget(Recency::iterator cached) {
  cached->slot->is_cached = false;
  cached_bytes_ -= bytes_per_cached_key + cached->key.size() + cached->slot->answer.records.size();
  by_key_.erase(cached->key);
  recency_.erase(cached);
}

void LookupAnswers::fill(std::span<const std::shared_ptr<Slot>> slots, std::span<Answer> answers) {
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    Slot& slot = *slots[i];
    slot.answer = std::move(answers[i]);
    slot.answered_at = now;
    if (slot.is_cached) cached_bytes_ += slot.answer.records.size();
  }
  changed_.notify_all();
}

void LookupAnswers::wait(const Slots& slots) {
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<Slot>& slot : slots) {
    changed_.wait(lock, [&] { return is_interrupted_ || slot->answered_at.has_value(); });
    if (is_interrupted_) give_up();
  }
}

void LookupAnswers::sleep_until(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  if (changed_.wait_until(lock, time, [this] { return is_interrupted_; })) give_up();
}

void LookupAnswers::interrupt() {
  const std::lock_guard lock(mutex_);
  is_interrupted_ = true;
  changed_.notify_all();
}

void LookupAnswers::halve_cache() {
  const std::lock_guard lock(mutex_);
  for (const std::size_t kept_bytes = cached_bytes_ / 2; cached_bytes_ > kept_bytes;)
    forget(std::prev(recency_.end()));
}

std::size_t LookupAnswers::cached_bytes() const {
  const std::lock_guard lock(mutex_);
  return cached_bytes_;
}

StoreReport LookupAnswers::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

}  // namespace tenon::run
