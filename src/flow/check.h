#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/draft.h"

namespace tenon::flow {

struct NodeCheck {
  /// A node that feeds it has a problem.
  bool is_waiting = false;
  std::vector<Problem> problems;
  std::vector<Problem> warnings;
  /// By port; none if that is open or waiting. A source has its rows as they are read.
  std::vector<std::optional<Stream>> inputs;
  /// Only if it is sound. A destination has what it writes.
  std::optional<Stream> output;
  std::optional<Merged> merged;
  std::string statements;
};

/// A flow, with each node turned into SQL and bound.
class CheckedFlow {
 public:
  CheckedFlow(Flow flow, plan::Catalog& catalog, const sql::Environment& environment);

  const Flow& flow() const { return flow_; }
  /// For each of the flow's nodes.
  const std::vector<NodeCheck>& nodes() const { return nodes_; }

  /// Throws a UsageError that has each problem, with its node's name.
  void require_sound() const;
  /// Those of all nodes, which must be sound.
  std::string statements() const;
  /// Those of the nodes that feed this one, however indirectly.
  std::string statements_before(std::size_t node) const;
  /// Whether it has a destination, or all its nodes lead to one node.
  bool has_output() const;
  /// The statements; and with no destination, a SELECT of that node's rows.
  std::string script() const;
  /// The same, but throws a UsageError unless the flow is sound and has an output.
  std::string sound_script() const;

 private:
  class Checker;

  bool has_destination() const;

  Flow flow_;
  std::vector<NodeCheck> nodes_;
};

}  // namespace tenon::flow
