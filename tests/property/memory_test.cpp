// Memory follows the time span of a join that has watermarks and a time bound, not the length of its input.

#include <gtest/gtest.h>

#include <ostream>

#include "property/engine.h"

namespace tenon::property {
namespace {

constexpr Number rows_per_input = 200'000;
/// State spills at half of it.
constexpr std::uint64_t memory_bytes = std::uint64_t{12} << 20;

struct Case {
  const char* name;
  Step step;
  /// For each row of the first input.
  Number results = 1;
  /// Every key is new unless this says otherwise, so that keys must be released too.
  Number keys = rows_per_input;
  std::optional<Chain> chain;
};

void PrintTo(const Case& tested, std::ostream* out) { *out << tested.name; }

std::vector<Case> cases() {
  const std::vector<std::size_t> both{0, 1};
  const Windows tumbling{.size = 100, .slide = 100};
  const Windows sliding{.size = 100, .slide = 50};
  const std::vector<Aggregate> aggregates{{"sum"}, {"max_note"}};
  const Step interval{.family = Family::interval, .inputs = both, .lower = {-50}, .upper = {50}};
  const Step group{.family = Family::group, .inputs = {0}, .windows = tumbling, .aggregates = aggregates};
  Step one_to_one = interval;
  one_to_one.one_to_one = true;
  Chain then_group{group};
  then_group.step.inputs = {first_results};
  return {
      {"interval", interval},
      {"interval_one_to_one", one_to_one},
      {"tumbling", {.family = Family::window, .inputs = both, .windows = tumbling}},
      {"sliding", {.family = Family::window, .inputs = both, .windows = sliding}, 2},
      {"asof", {.family = Family::asof, .inputs = both}, 1, 100},
      {"asof_with_tolerance", {.family = Family::asof, .inputs = both, .tolerance = 100}},
      {"asof_ahead",
       {.family = Family::asof,
        .inputs = both,
        .direction = Direction::ahead,
        .tolerance = 100,
        .waits_for_watermark = true}},
      {"aggregate",
       {.family = Family::aggregate, .inputs = both, .aggregates = aggregates, .length = 100},
       2},
      {"group", group},
      {.name = "interval_then_group", .step = interval, .chain = then_group},
  };
}

/// Each input has one row at each time, and its key is that of the other's.
Scenario long_scenario(const Case& tested, Maybe delay) {
  Scenario scenario{.step = tested.step, .chain = tested.chain, .execution = {.block_rows = 2000}};
  scenario.inputs.assign(tested.step.inputs.size(), {.delay = delay});
  scenario.rows.reserve(rows_per_input * scenario.inputs.size());
  for (Number time = 0; time < rows_per_input; ++time) {
    for (std::size_t input = 0; input < scenario.inputs.size(); ++input) {
      scenario.rows.push_back({.id = time + 1,
                               .input = input,
                               .key = time % tested.keys,
                               .time = time,
                               .value = 1,
                               .note = "note"});
    }
  }
  return scenario;
}

class LongInputs : public testing::TestWithParam<Case> {};

TEST_P(LongInputs, FitInLittleMemory) {
  Scenario scenario = long_scenario(GetParam(), 10);
  for (const std::size_t threads : {1, 2}) {
    scenario.execution.threads = threads;
    std::uint64_t spilled_bytes = 0;
    const Answer answer = engine_answer(scenario, {.bytes = memory_bytes, .spilled_bytes = &spilled_bytes});
    EXPECT_EQ(spilled_bytes, 0);
    ASSERT_EQ(answer.failure, std::nullopt) << "on " << threads << " threads";
    EXPECT_EQ(std::ssize(answer.rows), GetParam().results * rows_per_input);
  }
}

TEST_P(LongInputs, SpillWithoutAWatermark) {
  std::uint64_t spilled_bytes = 0;
  const Answer answer = engine_answer(long_scenario(GetParam(), std::nullopt),
                                      {.bytes = memory_bytes / 2, .spilled_bytes = &spilled_bytes});
  ASSERT_EQ(answer.failure, std::nullopt);
  EXPECT_GT(spilled_bytes, 0);
  EXPECT_EQ(std::ssize(answer.rows), GetParam().results * rows_per_input);
}

TEST(DisorderedInputs, GiveTheSameAsOldRowsAreFreedAsWhenAllAreKept) {
  constexpr Number disorder = 3000;
  const std::vector<std::size_t> both{0, 1};
  const Step interval{.family = Family::interval, .inputs = both, .lower = {-disorder}, .upper = {disorder}};
  const Step window{.family = Family::window, .inputs = both, .windows = {.size = 5000, .slide = 5000}};
  for (const Step& step : {interval, window}) {
    Scenario scenario = long_scenario({.name = "", .step = step, .keys = 2500}, std::nullopt);
    scenario.rows.resize(scenario.rows.size() / 5);
    scenario.execution.block_rows = 300;
    for (auto& row : scenario.rows) {
      row.time = *row.time + ((row.id * 7919) % disorder);
      row.note = "note " + std::to_string(row.id);
    }
    const Answer expected = engine_answer(scenario);
    ASSERT_GT(expected.rows.size(), scenario.rows.size() / 2);
    for (auto& input : scenario.inputs) input.delay = disorder;
    for (const std::size_t shards : {1, 4}) {
      scenario.execution.threads = scenario.execution.shards = shards;
      EXPECT_EQ(differences(scenario, expected, engine_answer(scenario)), "") << "in " << shards << " shards";
    }
    std::uint64_t spilled_bytes = 0;
    const Answer spilled = engine_answer(scenario, {.bytes = 2 << 20, .spilled_bytes = &spilled_bytes});
    EXPECT_GT(spilled_bytes, 0);
    EXPECT_EQ(differences(scenario, expected, spilled), "");
  }
}

// If rows went only once the store had doubled, it would spill.
TEST(IntervalJoins, KeepLittleMoreThanTheRowsThatTheyHold) {
  constexpr Number held_rows = 5000;
  constexpr std::size_t note_bytes = 1000;
  const Step step{.family = Family::interval, .inputs = {0, 1}, .lower = {0}, .upper = {held_rows}};
  Scenario scenario = long_scenario({.name = "", .step = step}, 10);
  scenario.rows.resize(12 * held_rows);
  scenario.execution.block_rows = 100;
  for (auto& row : scenario.rows) row.note = std::string(row.input == 0 ? note_bytes : 1, 'x');
  std::uint64_t spilled_bytes = 0;
  const Answer answer =
      engine_answer(scenario, {.bytes = 4 * held_rows * note_bytes, .spilled_bytes = &spilled_bytes});
  EXPECT_EQ(spilled_bytes, 0);
  EXPECT_EQ(std::ssize(answer.rows), 6 * held_rows);
}

INSTANTIATE_TEST_SUITE_P(Property, LongInputs, testing::ValuesIn(cases()), testing::PrintToStringParamName());

}  // namespace
}  // namespace tenon::property
