// Each kernel by itself, on one thread: no payloads, no text. Items are the rows of both inputs.

#include <benchmark/benchmark.h>

#include <numeric>
#include <random>
#include <vector>

#include "base/limits.h"
#include "join/aggregate_join.h"
#include "join/kernel.h"

namespace tenon::join {
namespace {

constexpr std::size_t rows_per_input = 1 << 20;
constexpr Time second = 1'000'000;
constexpr Time between_rows = second / 10'000;
constexpr Time disorder = 2 * second;

struct Input {
  Input(std::uint64_t seed, std::uint64_t distinct_keys) : rows(rows_per_input) {
    std::mt19937_64 dice(seed);
    std::iota(rows.begin(), rows.end(), 1);
    for (std::size_t i = 0; i < rows_per_input; ++i) {
      keys.push_back(dice() % distinct_keys);
      times.push_back((static_cast<Time>(i) * between_rows) - static_cast<Time>(dice() % disorder));
    }
  }

  Arrivals block(std::size_t first, bool is_timed) const {
    const Arrivals all{rows.size(), rows.data(), keys.data(), is_timed ? times.data() : nullptr,
                       nullptr,     nullptr,     rows.data()};
    return all.part(first, limits::chunk_rows);
  }

  std::vector<RowId> rows;
  std::vector<Key> keys;
  std::vector<Time> times;
};

InputState state_before(std::size_t row, bool is_timed) {
  if (row == rows_per_input) return {end_of_time, false, true};
  return {is_timed ? (static_cast<Time>(row) * between_rows) - disorder : start_of_time};
}

class CountingHost final : public Host {
 public:
  void deliver(Results& chunk) override { results += chunk.size(); }
  void test(std::span<const RowId> rows, std::span<const RowId> /*right_rows*/,
            std::uint8_t* holds) override {
    std::fill_n(holds, rows.size(), 1);
  }
  void late(Side /*side*/, RowId /*row*/, Time /*in_time_until*/) override {}
  void duplicate(Side /*side*/, RowId /*row*/) override {}

  std::size_t results = 0;
};

void report(benchmark::State& state, std::size_t results) {
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(2 * rows_per_input));
  state.counters["results"] =
      benchmark::Counter(static_cast<double>(results), benchmark::Counter::kAvgIterations);
}

// Timed inputs take turns. Of untimed ones the right is read first, as the sequencer would have it.
void two_inputs(benchmark::State& state, Rules rules, std::uint64_t distinct_keys) {
  const std::array<Input, 2> inputs = {Input(1, distinct_keys), Input(2, distinct_keys)};
  const bool is_timed = rules.is_timed();
  CountingHost host;
  for ([[maybe_unused]] auto iteration : state) {
    const auto kernel =
        make_kernel({.rules = rules, .host = &host, .has_primary_key = rules.family == Family::current});
    std::array<std::size_t, 2> next = {0, 0};
    while (next[left] < rows_per_input) {
      const Side side = (is_timed ? next[right] == next[left] : next[right] < rows_per_input) ? right : left;
      kernel->push(side, inputs[side].block(next[side], is_timed));
      next[side] += limits::chunk_rows;
      kernel->advance({state_before(next[left], is_timed), state_before(next[right], is_timed)});
      kernel->flush();
    }
  }
  report(state, host.results);
}

void aggregate(benchmark::State& state, std::uint64_t distinct_keys) {
  const std::array<Input, 2> inputs = {Input(1, distinct_keys), Input(2, distinct_keys)};
  const Measure measure{.length = 30 * second};
  std::size_t results = 0;
  for ([[maybe_unused]] auto iteration : state) {
    AggregateJoin kernel({.measures = {{measure}, {measure}}, .length = measure.length}, 1, nullptr);
    for (std::size_t first = 0; first < rows_per_input; first += limits::chunk_rows) {
      for (const Side side : both_sides) {
        const Arrivals rows = inputs[side].block(first, true);
        kernel.add(side, rows, rows.rows, [](std::size_t /*row*/) {});
      }
      const InputState reached = state_before(first + limits::chunk_rows, true);
      kernel.advance(std::array{reached, reached}, one_by_one,
                     [&](const AggregateResults& some) { results += some.tickets.size(); });
    }
  }
  report(state, results);
}

constexpr std::uint64_t many = 1'000'000;
constexpr std::uint64_t few = 5000;
constexpr Interval ten_seconds{0, 10 * second};

// clang-format off
BENCHMARK_CAPTURE(two_inputs, keyed, Rules{.family = Family::keyed}, many);
BENCHMARK_CAPTURE(two_inputs, interval, Rules{.family = Family::interval, .interval = ten_seconds}, many);
BENCHMARK_CAPTURE(two_inputs, interval_hot, Rules{.family = Family::interval, .interval = {0, second / 100}}, 100);
BENCHMARK_CAPTURE(two_inputs, tumbling, Rules{.family = Family::window, .windows = {10 * second, 10 * second}}, many);
BENCHMARK_CAPTURE(two_inputs, sliding, Rules{.family = Family::window, .windows = {10 * second, second}}, many);
BENCHMARK_CAPTURE(two_inputs, one_to_one, Rules{.family = Family::interval, .interval = ten_seconds, .one_to_one = OneToOne{}}, many);
BENCHMARK_CAPTURE(two_inputs, capped, Rules{.family = Family::keyed, .max_capacity = 100'000}, many);
BENCHMARK_CAPTURE(two_inputs, asof, Rules{.family = Family::asof}, few);
BENCHMARK_CAPTURE(two_inputs, asof_nearest, Rules{.family = Family::asof, .asof = {.direction = Direction::nearest}}, few);
BENCHMARK_CAPTURE(two_inputs, latest, Rules{.family = Family::latest}, many);
BENCHMARK_CAPTURE(two_inputs, primary_key, Rules{.family = Family::current}, many);
BENCHMARK_CAPTURE(two_inputs, all, Rules{.family = Family::all}, many);
BENCHMARK_CAPTURE(aggregate, many_keys, many);
BENCHMARK_CAPTURE(aggregate, few_keys, few);
// clang-format on

}  // namespace
}  // namespace tenon::join
