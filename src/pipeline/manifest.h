#pragma once

#include <map>
#include <string>
#include <string_view>

#include "pipeline/fit.h"
#include "pipeline/node.h"
#include "state/checkpoint_folder.h"

// The body of a pipeline's checkpoint, which docs/checkpoint-format.md describes.
namespace tenon::detail {

/// All but its holdings.
struct SavedNode {
  std::string kind;
  Node::Counters counters;
  bool has_state = false;
  Traits::Values traits;
  std::string state;

  bool operator==(const SavedNode&) const = default;
};

/// All by their names.
struct Manifest {
  Time time = 0;
  std::map<std::string, SavedNode, std::less<>> nodes;
  std::map<std::string, std::string> marks;
  /// As they were read: the tapes of each node that has state.
  std::map<std::string, std::string> tapes;

  /// Throws Damaged.
  static Manifest read(std::string_view body);
  /// `name_tapes` gets the name of each node that has state.
  void write(state::Draft& draft, FunctionRef<void(const std::string&)> name_tapes) const;
};

}  // namespace tenon::detail
