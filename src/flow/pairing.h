#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/draft.h"

namespace tenon::flow {

/// Which rows of a join's inputs belong together, whatever it then keeps of them.
struct Pairing {
  /// Where a row of one input looks for partners, from its own time.
  struct Reach {
    std::size_t input = 0;
    /// None for no bound.
    std::optional<std::int64_t> start_ns;
    std::int64_t end_ns = 0;
  };

  /// What follows FROM, for the first input and each of the others.
  std::vector<std::string> clauses;
  /// For each input; none if the join goes by no time.
  std::vector<Path> times;
  std::optional<Reach> reach;
  std::optional<sql::WindowSpans> windows;
};

/// For a join of two inputs. `keep` gives the join's type.
Pairing pair_two(Draft& draft, const Keep& keep);

/// For an aggregate join: the rows that a row of the first branch has in its range.
Pairing pair_branches(Draft& draft);

}  // namespace tenon::flow
