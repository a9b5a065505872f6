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
  const Subject& subject = GetParam().subject;
  const bool goes_by_arrival =
      subject.family == Family::latest || subject.family == Family::all || subject.family == Family::current;
  const rc::Gen<Scenario> scenarios = small_scenarios(subject);
  const bool agrees = rc::check([&] {
    Scenario scenario = *scenarios;
    scenario.execution.delivery = Execution::Delivery::backlog;
    if (!goes_by_arrival && !subject.one_to_one && *rc::gen::arbitrary<bool>())
      scenario = for_live_rows(scenario);
    const std::string found = differences(scenario, reference_answer(scenario), engine_answer(scenario));
    if (!found.empty())
      RC_FAIL(found + (scenario.execution.delivery == Execution::Delivery::live
                           ? "live:\n" + describe(scenario)
                           : ""));
  });
  EXPECT_TRUE(agrees);
}

/// Enough rows for the engine's tables to grow, and for it to reclaim what it has released.
TEST_P(Joins, AgreeWithTheReferenceOnLargeInputs) {
  const int runs = GetParam().subject.then ? 1 : 3;
  for (int run = 0; run < runs; ++run) {
    const std::string seed = fmt::format("{} {} {}", GetParam().name, GTEST_FLAG_GET(random_seed), run);
    Scenario scenario = generate(GetParam().subject, large_draws(seed));
    const std::string found = disagreement(scenario);
    scenario.rows.clear();
    ASSERT_TRUE(found.empty()) << found << "in run " << run << ", whose rows are left out here:\n"
                               << describe(scenario);
  }
}

INSTANTIATE_TEST_SUITE_P(Property, Joins, testing::ValuesIn(cases), testing::PrintToStringParamName());

}  // namespace
}  // namespace tenon::property
