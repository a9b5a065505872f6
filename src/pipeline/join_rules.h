#pragma once

#include "join/rules.h"
#include "pipeline/node.h"

// From the library's options to a kernel's rules.
namespace tenon::detail {

/// A join as the user has asked for it.
struct JoinSpec {
  join::Family family = join::Family::keyed;
  JoinOptions options;
  Interval interval;
  Windows windows;
  AsofOptions asof;
};

join::JoinType kernel_type(JoinType type);
join::Rules kernel_rules(const JoinSpec& spec);
join::Windows kernel_windows(const Windows& windows);
Window window_at(const join::Windows& windows, std::int64_t number);

/// These refuse what is wrong, in the node's name.
void check(const Node& node, const JoinSpec& spec);
void check(const Node& node, const Windows& windows);
void check_enrichment_type(const Node& node, JoinType type);

/// What a join's state depends on. Its bounds, tolerance and caps may change between runs.
void describe(Traits& traits, const join::Rules& rules);
void describe(Traits& traits, const join::Windows& windows);

/// The type of the results of a join, which the caller completes with what it gives up.
ItemType pair_type(const ItemType& left, const ItemType& right, const join::JoinType& type);

}  // namespace tenon::detail
