#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace tenon::flink {

/// What later steps need of a column. An export leaves out the rest, so nothing is refused for a column that
/// no one reads, and a time gets a watermark only where it needs one.
enum class Use : std::uint8_t { none, value, event_time };

using Uses = std::vector<Use>;

inline bool assigns_windows(const plan::Join& join) {
  return join.rules.family == join::Family::window && !join.inherits_windows;
}

/// For each node, those of its columns.
std::vector<Uses> find_uses(const plan::Plan& plan);

}  // namespace tenon::flink
