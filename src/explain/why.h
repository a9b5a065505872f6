#pragma once

#include <optional>
#include <string>
#include <vector>

#include "explain/sentences.h"
#include "run/engine.h"

namespace tenon::explain {

/// How many rows of one side of a join did not match for one reason.
struct Tally {
  std::uint64_t rows = 0;
  /// The first of them, or the first with a look-alike.
  Finding example;
};

/// A replay of a plan that writes nothing, and the answers that it has for each row.
class Why {
 public:
  struct Pick {
    /// See `sql::bind_row_condition`.
    std::optional<std::string> condition;
    std::optional<InputLine> line;
  };

  /// Runs the plan.
  Why(const plan::Plan& plan, const Pick& pick, run::Connectors& inputs, run::Settings settings);

  const run::Report& report() const { return report_; }
  /// For each row that was picked, in the order of reading: each join that it or its results came to, and
  /// where it was dropped.
  std::vector<Finding> findings() const;
  /// By join and side, the commonest reason first.
  std::vector<Tally> tallies() const;

 private:
  plan::Plan plan_;
  Trace trace_;
  run::Report report_;
};

}  // namespace tenon::explain
