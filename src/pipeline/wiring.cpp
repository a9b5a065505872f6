#include "pipeline/wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace tenon::detail {
namespace {

using Nodes = std::span<const std::unique_ptr<Node>>;

bool is_sink(const Node& node) { return node.type == nullptr; }

void walk(Node& node, std::set<const Node*>& seen, FunctionRef<void(Node&, std::size_t)> on_edge,
          FunctionRef<void(Node&)> on_node) {
  if (!seen.insert(&node).second) return;
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    walk(*node.inputs[input], seen, on_edge, on_node);
    on_edge(node, input);
  }
  on_node(node);
}

void walk(Nodes nodes, FunctionRef<void(Node&, std::size_t)> on_edge, FunctionRef<void(Node&)> on_node) {
  std::set<const Node*> seen;
  for (const auto& node : nodes) {
    if (is_sink(*node)) walk(*node, seen, on_edge, on_node);
  }
}

bool leads_to_taker(const Node::Edge& edge) {
  return edge.to->demand(edge.input).appetite.takes ||
         (edge.to->passes_items() && std::ranges::any_of(edge.to->edges, leads_to_taker));
}

bool gets_owned_items(const Node& node, std::size_t input) {
  const Node& from = *node.inputs[input];
  return from.gives_owned_items && from.edges.back().to == &node && from.edges.back().input == input;
}

void check_pair(const Node& node, const Node& from, const Appetite& appetite) {
  for (std::size_t side = 0; side < appetite.needs_side.size(); ++side) {
    const char* const name = side == 0 ? "left" : "right";
    const PairSide& given = from.type->sides[side];
    if (appetite.needs_side[side] && !given.is_always_there) {
      node.refuse(
          fmt::format("its function takes the {} item by reference, but under the join's type that item "
                      "may be missing; take a pointer",
                      name));
    }
    if (appetite.takes_side[side] && !given.is_given_up) {
      node.refuse(
          fmt::format("its function may change or move the {} item, but that item may have further "
                      "results; take it as const",
                      name));
    }
  }
}

void check_input(const Node& node, std::size_t input) {
  const Node& from = *node.inputs[input];
  const Demand demand = node.demand(input);
  check_pair(node, from, demand.appetite);
  node.refuse_unless(!demand.appetite.needs_window || from.type->has_window,
                     "its function takes a Window, but only the results of a window join have one");
  if (!demand.appetite.takes || from.type->copy != nullptr) return;
  if (!gets_owned_items(node, input)) {
    node.refuse(
        fmt::format("it must own the items of {}, which can't be copied, and which another node takes "
                    "too or a range only lends",
                    from.label()));
  }
  // A node that keeps items takes them only once its functions have got through.
  node.refuse_unless(!node.keeps_originals() || demand.keeps_items,
                     "its function takes items that can't be copied, so after an error none is left to try "
                     "again or to dead-letter; take them as const");
}

void check_policy(const Node& node) {
  node.refuse_unless(node.policy.backoff >= Duration::zero(), "the backoff of its error policy is negative");
  node.refuse_unless(node.policy.then != OnError::dead_letter || node.context.on_dead_letter != nullptr,
                     "its errors are to be dead letters, but the pipeline has no on_dead_letter");
}

}  // namespace

void for_each_from_sinks(Nodes nodes, FunctionRef<void(Node&)> visit) {
  walk(nodes, [](Node& /*node*/, std::size_t /*input*/) {}, visit);
}

void wire(Nodes nodes) {
  // So an item that reaches both sides of a join goes to the left first.
  walk(
      nodes, [](Node& node, std::size_t input) { node.inputs[input]->edges.push_back({&node, input}); },
      [](Node& /*node*/) {});

  for (std::size_t i = nodes.size(); i-- > 0;) {
    Node& node = *nodes[i];
    if (is_sink(node)) continue;
    node.refuse_unless(!node.edges.empty(), "its items go nowhere; give it a sink");
    node.wants_times = std::ranges::any_of(
        node.edges, [](const Node::Edge& edge) { return edge.to->demand(edge.input).times; });
    if (node.type->copy == nullptr)
      std::ranges::stable_partition(node.edges, [](const Node::Edge& edge) { return !leads_to_taker(edge); });
  }

  for (const auto& node : nodes) {
    check_policy(*node);
    for (std::size_t input = 0; input < node->inputs.size(); ++input) {
      check_input(*node, input);
      node->is_live |= node->inputs[input]->is_live;
      node->is_endless |= node->inputs[input]->is_endless;
      if (node->passes_items()) node->gives_owned_items &= gets_owned_items(*node, input);
    }
    node->prepare();
  }
}

}  // namespace tenon::detail
