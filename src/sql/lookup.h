#pragma once

#include <optional>
#include <vector>

#include "sql/graph.h"
#include "sql/join_condition.h"

// What a LOOKUP JOIN asks a store.
namespace tenon::sql {

/// A lookup that has its store and its right side, if the node is a store or only filters and reshapes one.
std::optional<plan::Lookup> lookup_in(const Graph& graph, NodeId right);

/// Takes out the equalities that the store can be asked, and makes them the lookup's key. Refuses a condition
/// that has none, or not all that the store needs.
void take_questions(plan::Lookup& lookup, std::vector<Conjunct>& conjuncts, std::size_t left_width,
                    Span span);

}  // namespace tenon::sql
