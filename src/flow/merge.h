#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/type.h"
#include "flow/flow.h"

namespace tenon::flow {

/// A property that a node could give.
struct Candidate {
  PropertySource source;
  Type type;
  std::string sql;
  bool is_event_time = false;
  bool is_always_null = false;
  bool is_removed_by_default = false;
};

struct OutputProperty {
  std::string name;
  /// Two for a row that both inputs have.
  std::vector<Candidate> candidates;
  /// Another property beside it has its name.
  bool conflicts = false;
  /// The fields that a row keeps.
  std::vector<OutputProperty> children;
  /// It is a row, and no longer the one that came in.
  bool is_rebuilt = false;

  std::string sql() const;
};

/// What a node gives, after the user's edits. Two rows of one name become one, at every depth; any other two
/// properties of one name conflict.
struct Merged {
  Merged(std::span<const Candidate> candidates, std::span<const OutputEdit> edits);

  std::vector<OutputProperty> kept;
  std::vector<OutputProperty> removed;
  /// Such as `customer.id`.
  std::vector<std::string> conflicts;
};

}  // namespace tenon::flow
