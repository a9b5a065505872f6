// The typed library beside the joins that one would write by hand, on one thread, from vectors of structs to
// a function. Items are those of both inputs. A case fails if the two answers differ.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <random>
#include <span>
#include <unordered_map>
#include <vector>

#include "tenon/pipeline.h"

namespace {

using std::chrono::microseconds;

constexpr std::int64_t items_per_input = 2'000'000;
constexpr microseconds between_items(100);
constexpr microseconds disorder = std::chrono::seconds(2);
constexpr microseconds reach = std::chrono::seconds(30);
constexpr std::int64_t symbols = 5000;

struct Event {
  std::int64_t id;
  std::int64_t key;
  double amount;
  microseconds timestamp;
};
using Events = std::vector<Event>;

struct Inputs {
  Events left;
  Events right;
};

template <class KeyOf>
Events make_events(std::uint64_t seed, KeyOf key_of) {
  std::mt19937_64 dice(seed);
  Events events;
  for (std::int64_t i = 0; i < items_per_input; ++i)
    events.push_back(
        {i, key_of(i, dice), 1.0, (i * between_items) - microseconds(dice() % disorder.count())});
  return events;
}

std::int64_t order_id(std::int64_t number) {
  return static_cast<std::int64_t>((static_cast<std::uint64_t>(number) * 0x9E3779B97F4A7C15) >> 8);
}

/// Orders, and payments for those of the last 40 seconds.
const Inputs& sales() {
  static const Inputs inputs{make_events(1, [](std::int64_t i, auto&) { return order_id(i); }),
                             make_events(2, [](std::int64_t i, auto& dice) {
                               return order_id(i - static_cast<std::int64_t>(dice() % 400'000));
                             })};
  return inputs;
}

/// Trades and quotes.
const Inputs& market() {
  const auto symbol = [](std::int64_t, auto& dice) { return static_cast<std::int64_t>(dice() % symbols); };
  static const Inputs inputs{make_events(3, symbol), make_events(4, symbol)};
  return inputs;
}

struct Checksum {
  void operator()(const Event& left, const Event& right) {
    sum += static_cast<std::uint64_t>(left.id ^ (3 * right.id));
  }
  std::uint64_t sum = 0;
};

template <class Join>
std::uint64_t with_tenon(const Inputs& inputs, Join join) {
  Checksum checksum;
  tenon::Pipeline pipeline;
  const auto left = pipeline.source("left", inputs.left, {.disorder = disorder}).key_by(&Event::key);
  const auto right = pipeline.source("right", inputs.right, {.disorder = disorder}).key_by(&Event::key);
  join(left, right).sink(std::ref(checksum));
  pipeline.run();
  return checksum.sum;
}

std::uint64_t tenon_keyed(const Inputs& inputs) {
  return with_tenon(inputs, [](const auto& left, const auto& right) { return left.join(right); });
}

std::uint64_t tenon_interval(const Inputs& inputs) {
  return with_tenon(
      inputs, [](const auto& left, const auto& right) { return left.interval_join(right, {.to = reach}); });
}

std::uint64_t tenon_asof(const Inputs& inputs) {
  return with_tenon(inputs, [](const auto& left, const auto& right) { return left.asof_join(right); });
}

/// Builds on one side and probes with the other.
std::uint64_t by_hand_keyed(const Inputs& inputs) {
  Checksum checksum;
  std::unordered_multimap<std::int64_t, Event> held;
  for (const Event& left : inputs.left) held.emplace(left.key, left);
  for (const Event& right : inputs.right) {
    for (auto [at, end] = held.equal_range(right.key); at != end; ++at) checksum(at->second, right);
  }
  return checksum.sum;
}

/// One side of a symmetric hash join, which forgets its items in the order of their arrival.
class Side {
 public:
  void add(const Event& event) {
    by_key_[event.key].push_back(event);
    arrivals_.emplace_back(event.timestamp, event.key);
  }
  void forget_before(microseconds time) {
    for (; !arrivals_.empty() && arrivals_.front().first < time; arrivals_.pop_front()) {
      const auto found = by_key_.find(arrivals_.front().second);
      found->second.erase(found->second.begin());
      if (found->second.empty()) by_key_.erase(found);
    }
  }
  std::span<const Event> of(std::int64_t key) const {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? std::span<const Event>() : found->second;
  }

 private:
  std::unordered_map<std::int64_t, Events> by_key_;
  std::deque<std::pair<microseconds, std::int64_t>> arrivals_;
};

std::uint64_t by_hand_interval(const Inputs& inputs) {
  Checksum checksum;
  const auto meet = [&checksum](const Event& left, const Event& right) {
    if (right.timestamp >= left.timestamp && right.timestamp <= left.timestamp + reach) checksum(left, right);
  };
  Side lefts;
  Side rights;
  for (std::size_t i = 0; i < inputs.left.size(); ++i) {
    const Event& left = inputs.left[i];
    const Event& right = inputs.right[i];
    for (const Event& held : rights.of(left.key)) meet(left, held);
    lefts.add(left);
    for (const Event& held : lefts.of(right.key)) meet(held, right);
    rights.add(right);
    const microseconds watermark = std::min(left.timestamp, right.timestamp) - disorder;
    lefts.forget_before(watermark - reach);
    rights.forget_before(watermark);
  }
  return checksum.sum;
}

/// Each key's versions in a tree. Left items wait in their order until the watermark has passed them.
std::uint64_t by_hand_asof(const Inputs& inputs) {
  Checksum checksum;
  std::unordered_map<std::int64_t, std::map<microseconds, Event>> versions;
  std::deque<Event> waiting;
  const auto answer_before = [&](microseconds watermark) {
    for (; !waiting.empty() && waiting.front().timestamp < watermark; waiting.pop_front()) {
      const Event& left = waiting.front();
      auto& own = versions[left.key];
      if (const auto after = own.upper_bound(left.timestamp); after != own.begin())
        checksum(left, std::prev(after)->second);
      while (own.size() > 1 && std::next(own.begin())->first < left.timestamp - disorder)
        own.erase(own.begin());
    }
  };
  for (std::size_t i = 0; i < inputs.left.size(); ++i) {
    const Event& right = inputs.right[i];
    versions[right.key].insert_or_assign(right.timestamp, right);
    waiting.push_back(inputs.left[i]);
    answer_before(right.timestamp - disorder);
  }
  answer_before(microseconds::max());
  return checksum.sum;
}

using Join = std::uint64_t (*)(const Inputs&);

void typed(benchmark::State& state, Join join, Join other, const Inputs& (*inputs)()) {
  const std::uint64_t expected = other(inputs());
  for ([[maybe_unused]] auto iteration : state) {
    if (join(inputs()) != expected) state.SkipWithError("the two answers differ");
  }
  state.SetItemsProcessed(state.iterations() * 2 * items_per_input);
}

BENCHMARK_CAPTURE(typed, keyed_tenon, tenon_keyed, by_hand_keyed, sales)->Iterations(5);
BENCHMARK_CAPTURE(typed, keyed_by_hand, by_hand_keyed, tenon_keyed, sales)->Iterations(5);
BENCHMARK_CAPTURE(typed, interval_tenon, tenon_interval, by_hand_interval, sales)->Iterations(5);
BENCHMARK_CAPTURE(typed, interval_by_hand, by_hand_interval, tenon_interval, sales)->Iterations(5);
BENCHMARK_CAPTURE(typed, asof_tenon, tenon_asof, by_hand_asof, market)->Iterations(5);
BENCHMARK_CAPTURE(typed, asof_by_hand, by_hand_asof, tenon_asof, market)->Iterations(5);

}  // namespace
