#pragma once

#include <deque>
#include <string>
#include <vector>

#include "explain/keys.h"
#include "run/report.h"
#include "run/witness.h"

namespace tenon::explain {

/// Looks at a bounded sample of each join's keys and times as they pass, and afterwards says what is probably
/// a mistake.
class Survey final : public run::Witness {
 public:
  /// What one side has shown of one key.
  struct Sighting {
    /// An estimate, once the sample has thinned.
    std::uint64_t rows = 0;
    /// The first few.
    std::vector<Time> times;
  };

  struct Sample {
    JoinView join;
    KeyBook keys;
    /// For each side: by key, and how many rows it has had.
    std::vector<std::vector<Sighting>> sightings;
    std::vector<std::uint64_t> rows;
    std::vector<std::uint64_t> null_keys;

    const Sighting* find(std::size_t side, std::uint32_t key) const {
      return key < sightings[side].size() && sightings[side][key].rows > 0 ? &sightings[side][key] : nullptr;
    }
  };

  /// The plan outlives it.
  explicit Survey(const plan::Plan& plan);

  void arrived(const run::JoinArrivals& arrivals) override;

  /// A sentence or two for each.
  std::vector<std::string> warnings(const run::Report& report) const;

 private:
  std::deque<Sample> samples_;
};

}  // namespace tenon::explain
