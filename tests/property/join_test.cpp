// SQL and the typed library both give the reference's rows, ledger and dead letters, however they are run.
//
// The seeds are fixed. To search further:
//   RC_PARAMS="seed=7 max_success=20000" build/test/tests/property_test --gtest_random_seed=7

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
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
