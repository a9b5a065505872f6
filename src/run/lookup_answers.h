#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "plan/store.h"
#include "run/report.h"
#include "run/store.h"

namespace tenon::run {

/// Gets a lookup's answers: from its cache, from a question that is open already, or by asking the store. Any
/// thread.
class LookupAnswers {
 public:
  using Clock = std::chrono::steady_clock;

  /// The place of one key's answer, which may be read once `wait` has returned.
  struct Slot {
    Answer answer;
    std::optional<Clock::time_point> answered_at;
    bool is_cached = false;
  };
  using Slots = std::vector<std::shared_ptr<Slot>>;

  enum class Freshness : std::uint8_t { cached_will_do, must_be_new };

  LookupAnswers(std::unique_ptr<Store> store, const plan::Asking& asking);

  const Store& store() const { return *store_; }

  /// A slot for each of the keys, which are distinct. It does not wait.
  Slots request(const Batch& keys, Freshness freshness);

  /// These two throw an Error once it is interrupted.
  void wait(const Slots& slots);
  void sleep_until(Clock::time_point time);
  void interrupt();

  std::size_t cached_bytes() const;
  /// Forgets the keys that were used longest ago.
  void halve_cache();
  /// Without `failed`, which counts rows.
  StoreReport report() const;

 private:
  struct Cached {
    std::string key;
    std::shared_ptr<Slot> slot;
  };
  using Recency = std::list<Cached>;

  /// Null if the key must be asked for.
  std::shared_ptr<Slot> find(std::string_view key, Freshness freshness, Clock::time_point now);
  bool serves(const Slot& slot, Clock::time_point now) const;
  void remember(std::string_view key, std::shared_ptr<Slot> slot);
  void forget(Recency::iterator cached);
  void fill(std::span<const std::shared_ptr<Slot>> slots, std::span<Answer> answers);

  const plan::Asking asking_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  /// The key that was used last comes first.
  Recency recency_;
  std::unordered_map<std::string_view, Recency::iterator> by_key_;
  std::size_t cached_bytes_ = 0;
  StoreReport report_;
  bool is_interrupted_ = false;
  /// Last, so that its threads end before what they reply to.
  std::unique_ptr<Store> store_;
};

}  // namespace tenon::run
