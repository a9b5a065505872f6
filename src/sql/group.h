#pragma once

#include <vector>

#include "sql/binder.h"
#include "sql/context.h"

namespace tenon::sql {

/// A step that aggregates, and how expressions over its input are said over its result.
struct Aggregated {
  NodeId node = 0;
  Substitution results;
};

/// GROUP BY, in windows if a key is a bound of those that the input carries.
Aggregated add_group(Context& context, Scope scope, NodeId input, std::vector<ExprPtr> keys,
                     const Aggregates& aggregates, Span span);

}  // namespace tenon::sql
