#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "run/status.h"

namespace tenon::job {

/// How one pipeline stands at this moment.
struct Health {
  run::Status status;
  /// The servers that are out of reach.
  std::vector<std::string> unreachable;
  /// Only in a group.
  std::optional<std::int32_t> partition;
};

}  // namespace tenon::job
