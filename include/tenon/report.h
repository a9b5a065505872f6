#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/rules.h"

namespace tenon {

struct NodeReport {
  std::string name;
  /// Such as `source`, `map`, `interval join` or `sink`.
  std::string kind;
  std::uint64_t received = 0;
  std::uint64_t emitted = 0;
  /// The items that were skipped or dead-lettered because of an error.
  std::uint64_t failed = 0;
  std::uint64_t retries = 0;
  /// For a join, its left and right side, or its branches. For a lookup or an aggregation, its one input.
  std::vector<Counts> sides;
};

/// The ledger of a run.
struct Report {
  /// In the order in which they were added.
  std::vector<NodeReport> nodes;
  /// Whether every input has ended, and every result has reached its sink.
  bool is_complete = false;

  /// Throws a UsageError if no node has the name.
  const NodeReport& operator[](std::string_view name) const;
};

/// A line for each node, for people to read. Its wording may change.
std::ostream& operator<<(std::ostream& out, const Report& report);

}  // namespace tenon
