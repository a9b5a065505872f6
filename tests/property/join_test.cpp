// SQL and the typed library both give the reference's rows, ledger and dead letters, however they are run.
//
// The seeds are fixed. To search further:
//   RC_PARAMS="seed=7 max_success=20000" build/test/tests/property_test --gtest_random_seed=7

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <map>
#include <ostream>

#include "property/crashes.h"
#include "property/engine.h"
#include "property/generate.h"
#include "property/reference.h"
#include "property/script.h"
#include "property/typed.h"

namespace tenon::property {

void showValue(const Scenario& scenario, std::ostream& out) { out << describe(scenario); }

namespace {

struct Case {
  const char* name;
  Subject subject;
};

void PrintTo(const Case& tested, std::ostream* out) { *out << tested.name; }

constexpr std::array cases{
    Case{"keyed", {Family::keyed}},
    Case{"interval", {Family::interval}},
    Case{"window", {Family::window}},
    Case{"keyed_one_to_one", {.family = Family::keyed, .one_to_one = true}},
    Case{"interval_one_to_one", {.family = Family::interval, .one_to_one = true}},
    Case{"window_one_to_one", {.family = Family::window, .one_to_one = true}},
    Case{"asof", {Family::asof}},
    Case{"latest", {Family::latest}},
    Case{"all", {Family::all}},
    Case{"primary_key", {Family::current}},
    Case{"aggregate", {Family::aggregate}},
    Case{"group", {Family::group}},
    Case{"interval_then_interval", {.family = Family::interval, .then = Family::interval}},
    Case{"interval_then_asof", {.family = Family::interval, .then = Family::asof}},
    Case{"interval_then_group", {.family = Family::interval, .then = Family::group}},
    Case{"window_then_interval", {.family = Family::window, .then = Family::interval}},
    Case{"asof_then_interval", {.family = Family::asof, .then = Family::interval}},
    Case{"asof_then_window", {.family = Family::asof, .then = Family::window}},
    Case{"keyed_then_group", {.family = Family::keyed, .then = Family::group}},
    Case{"latest_then_window", {.family = Family::latest, .then = Family::window}},
    Case{"interval_then_keyed", {.family = Family::interval, .then = Family::keyed}},
};

std::string disagreement(const Scenario& scenario) {
  std::string found = differences(scenario, reference_answer(scenario), engine_answer(scenario));
  if (!found.empty() || scenario.step.family == Family::current) return found;
  Scenario typed = for_typed_library(scenario);
  const std::string in_library = differences(typed, reference_answer(typed), typed_answer(typed));
  if (in_library.empty()) return "";
  if (typed.rows.size() > 100) typed.rows.clear();
  return "in the typed library: " + in_library + "with what it lacks left out:\n" + describe(typed) + "\n";
}

// With no row out of order, a join that waits for watermarks gives the answer of a database, whenever rows
// come.
Scenario for_live_rows(Scenario scenario) {
  scenario.execution.delivery = Execution::Delivery::live;
  for (Step* step : {&scenario.step, scenario.chain ? &scenario.chain->step : &scenario.step}) {
    step->waits_for_watermark = step->family == Family::asof || step->family == Family::aggregate;
    step->max_capacity = step->keep_versions = std::nullopt;
    step->one_to_one = false;
    // Of two rows with one time, the later to come counts.
    const bool has_ties = step->family == Family::asof || !step->aggregates.empty();
    for (Row& row : scenario.rows) row.partition = has_ties ? 0 : row.partition;
  }
  std::erase_if(scenario.rows, [](const Row& row) { return row.deletes; });
  std::map<std::pair<std::size_t, std::size_t>, Number> greatest;
  for (Row& row : scenario.rows) {
    row.live = false;
    Input& input = scenario.inputs[row.input];
    input.scripted = false;
    if (!row.time || !input.delay) continue;
    Number& so_far = greatest.try_emplace({row.input, row.partition}, *row.time).first->second;
    so_far = std::max(so_far, *row.time);
    input.delay = std::max(*input.delay, so_far - *row.time);
  }
  return scenario;
}

/// 0 leaves its inputs files, 1 makes them backlogs, and 2 live where the answer is then still fixed.
Scenario with_delivery(Scenario scenario, std::uint64_t choice) {
  const Family family = scenario.step.family;
  const bool goes_by_arrival = family == Family::latest || family == Family::all ||
                               family == Family::current || scenario.step.one_to_one;
  if (choice > 0) scenario.execution.delivery = Execution::Delivery::backlog;
  return choice == 2 && !goes_by_arrival ? for_live_rows(std::move(scenario)) : scenario;
}

/// RapidCheck's size sets only the number of rows.
rc::Gen<Scenario> small_scenarios(const Subject& subject) {
  const auto draw = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint16_t>());
  const auto draws = rc::gen::build<Draws>(
      rc::gen::set(&Draws::rows,
                   rc::gen::container<std::vector<RowDraws>>(rc::gen::container<RowDraws>(draw))),
      rc::gen::set(&Draws::choices,
                   rc::gen::container<std::vector<std::uint16_t>>(Draws::choice_count, draw)));
  return rc::gen::map(draws, [subject](const Draws& drawn) { return generate(subject, drawn); });
}

class Joins : public testing::TestWithParam<Case> {
 public:
  static void SetUpTestSuite() { setenv("RC_PARAMS", "seed=1 max_success=500 max_size=60", /*replace=*/0); }
};

TEST_P(Joins, AgreeWithTheReferenceOnSmallInputs) {
  const rc::Gen<Scenario> scenarios = small_scenarios(GetParam().subject);
  const bool agrees = rc::check([&scenarios] {
    const std::string found = disagreement(*scenarios);
    if (!found.empty()) RC_FAIL(found);
  });
  EXPECT_TRUE(agrees);
}

TEST_P(Joins, AgreeWithTheReferenceOnEndlessInputs) {
  const rc::Gen<Scenario> scenarios = small_scenarios(GetParam().subject);
  const bool agrees = rc::check([&] {
    const Scenario scenario = with_delivery(*scenarios, *rc::gen::inRange(1, 3));
    const std::string found = differences(scenario, reference_answer(scenario), engine_answer(scenario));
    if (!found.empty())
      RC_FAIL(found + (scenario.execution.delivery == Execution::Delivery::live
                           ? "live:\n" + describe(scenario)
                           : ""));
  });
  EXPECT_TRUE(agrees);
}

TEST_P(Joins, AgreeWithTheReferenceWhenTheySpill) {
  const rc::Gen<Scenario> scenarios = small_scenarios(GetParam().subject);
  std::uint64_t spilled_bytes = 0;
  const bool agrees = rc::check([&] {
    const Scenario scenario =
        with_delivery(*scenarios, *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 3)));
    const Memory memory{
        .spilling = {*rc::gen::inRange<std::size_t>(2, 5), 2, *rc::gen::inRange<std::uint64_t>(1, 20)},
        .spilled_bytes = &spilled_bytes};
    const std::string found =
        differences(scenario, reference_answer(scenario), engine_answer(scenario, memory));
    if (!found.empty()) RC_FAIL(found + describe(scenario));
  });
  EXPECT_TRUE(agrees);
  EXPECT_GT(spilled_bytes, 0);
}

/// Scenarios of a few dozen rows that end well, each with a seed for what is done to its run.
template <class Check>
void for_seeded_scenarios(const Case& tested, std::uint32_t count, Check check) {
  for (std::uint32_t number = 0, seed = GTEST_FLAG_GET(random_seed) * 1000; number < count; ++seed) {
    Draws draws = large_draws(fmt::format("{} {}", tested.name, seed), 25);
    const Scenario scenario = with_delivery(generate(tested.subject, draws), seed % 3);
    const Answer expected = reference_answer(scenario);
    if (expected.failure) continue;
    ++number;
    const std::string found = check(scenario, expected, seed);
    ASSERT_TRUE(found.empty()) << found << "with the seed " << seed << " in\n" << describe(scenario);
  }
}

TEST_P(Joins, LoseAndRepeatNothingWhereverTheyCrash) {
  for_seeded_scenarios(GetParam(), 6, crash_at_every_change);
}

TEST_P(Joins, LoseAndRepeatNothingOverManyCrashesAndRebuilds) {
  for_seeded_scenarios(GetParam(), 150, crash_again_and_again);
}

/// Enough rows for the engine's tables to grow, and for it to reclaim what it has released.
TEST_P(Joins, AgreeWithTheReferenceOnLargeInputs) {
  const int runs = GetParam().subject.then ? 1 : 3;
  for (int run = 0; run < runs; ++run) {
    const std::string seed = fmt::format("{} {} {}", GetParam().name, GTEST_FLAG_GET(random_seed), run);
    Scenario scenario = generate(GetParam().subject, large_draws(seed));
    std::string found = disagreement(scenario);
    if (run == 0 && found.empty())
      found = differences(scenario, reference_answer(scenario),
                          engine_answer(scenario, {.spilling = {.after_rows = 5000}}));
    scenario.rows.clear();
    ASSERT_TRUE(found.empty()) << found << "in run " << run << ", whose rows are left out here:\n"
                               << describe(scenario);
  }
}

INSTANTIATE_TEST_SUITE_P(Property, Joins, testing::ValuesIn(cases), testing::PrintToStringParamName());

}  // namespace
}  // namespace tenon::property
