// The typed library gives the reference's rows, ledger and dead letters, though it crashes and resumes.

#include <gtest/gtest.h>

#include <random>

#include "property/generate.h"
#include "property/reference.h"
#include "property/script.h"
#include "property/typed.h"

namespace tenon::property {
namespace {

constexpr std::array<Subject, 15> subjects{{
    {Family::keyed},
    {Family::interval},
    {Family::window},
    {.family = Family::keyed, .one_to_one = true},
    {.family = Family::interval, .one_to_one = true},
    {.family = Family::window, .one_to_one = true},
    {Family::asof},
    {Family::latest},
    {Family::all},
    {Family::aggregate},
    {Family::group},
    {.family = Family::interval, .then = Family::asof},
    {.family = Family::asof, .then = Family::interval},
    {.family = Family::keyed, .then = Family::group},
    {.family = Family::latest, .then = Family::window},
}};

Draws small_draws(std::mt19937& random) {
  Draws draws{std::vector<std::uint16_t>(Draws::choice_count), std::vector<RowDraws>(random() % 60)};
  const auto draw = [&random] { return static_cast<std::uint16_t>(random()); };
  std::ranges::generate(draws.choices, draw);
  for (RowDraws& row : draws.rows) std::ranges::generate(row, draw);
  return draws;
}

class ResumedJoins : public testing::TestWithParam<std::size_t> {};

TEST_P(ResumedJoins, AgreeWithTheReference) {
  constexpr unsigned runs = 50;
  std::mt19937 random(GetParam() + (subjects.size() * GTEST_FLAG_GET(random_seed)));
  for (unsigned run = 0; run < runs; ++run) {
    const Scenario scenario = for_typed_library(generate(subjects[GetParam()], small_draws(random)));
    const std::string found =
        differences(scenario, reference_answer(scenario), resumed_typed_answer(scenario, random()));
    ASSERT_TRUE(found.empty()) << found << "in run " << run << ":\n" << describe(scenario);
  }
}

/// Enough rows for items and keys to be swept between two checkpoints, and for tapes of many frames.
TEST(ResumedLargeJoins, AgreeWithTheReference) {
  for (const Family family : {Family::interval, Family::asof, Family::aggregate}) {
    const int seed = GTEST_FLAG_GET(random_seed) + static_cast<int>(family);
    Scenario scenario = for_typed_library(generate({family}, large_draws(std::to_string(seed))));
    const std::string found =
        differences(scenario, reference_answer(scenario), resumed_typed_answer(scenario, seed));
    scenario.rows.clear();
    ASSERT_TRUE(found.empty()) << found << "with its rows left out:\n" << describe(scenario);
  }
}

INSTANTIATE_TEST_SUITE_P(Property, ResumedJoins, testing::Range(std::size_t{0}, subjects.size()));

}  // namespace
}  // namespace tenon::property
