#pragma once

#include <map>
#include <string>
#include <vector>

#include "flow/check.h"

// Which parts of a plan stand for which nodes of its flow.
namespace tenon::serve {

/// All nodes but destinations, and tables that only a lookup asks: a tap would read those whole.
std::vector<std::string> names_to_tap(const flow::CheckedFlow& checked);

/// For each join's number: the first node whose rows depend on it.
std::map<std::size_t, std::size_t> nodes_of_joins(const plan::Plan& plan, const flow::Flow& flow);

}  // namespace tenon::serve
