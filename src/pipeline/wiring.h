#pragma once

#include <memory>
#include <span>

#include "pipeline/node.h"

namespace tenon::detail {

/// Works out each node's edges, whether it needs times, and who may move from its items; checks that each
/// gets what it asks for, and prepares it. The nodes stand after their inputs.
void wire(std::span<const std::unique_ptr<Node>> nodes);

/// Visits the nodes as a query would name them: from each sink back, an input before the next.
void for_each_from_sinks(std::span<const std::unique_ptr<Node>> nodes, FunctionRef<void(Node&)> visit);

}  // namespace tenon::detail
