#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "property/scenario.h"

namespace tenon::property {

/// The random numbers that one row is made from.
using RowDraws = std::array<std::uint16_t, 8>;

/// The random numbers that a scenario is made from. Any make a valid one, and smaller ones a simpler one, so
/// to shrink them is to shrink the scenario.
struct Draws {
  static constexpr std::size_t choice_count = 100;

  std::vector<std::uint16_t> choices;
  std::vector<RowDraws> rows;
};

/// What a property is about.
struct Subject {
  Family family = Family::keyed;
  bool one_to_one = false;
  /// The family of a second step, over the results of the first.
  std::optional<Family> then;
};

/// With many rows, keys and spans grow too: the joins keep thousands of rows, and give a few for each.
Scenario generate(const Subject& subject, const Draws& draws);

/// With up to twice as many rows.
Draws large_draws(std::string_view seed, std::size_t least_rows = 20'000);

}  // namespace tenon::property
