#include "serve/flow_plan.h"

#include <algorithm>

namespace tenon::serve {

using flow::NodeKind;

std::vector<std::string> names_to_tap(const flow::CheckedFlow& checked) {
  const std::vector<flow::Node>& nodes = checked.flow().nodes;
  std::vector<bool> is_asked(nodes.size());
  std::vector<bool> is_read(nodes.size());
  std::vector<std::string> names;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const bool is_tapped = is_read[i] || !is_asked[i];
    if (is_tapped && nodes[i].kind != NodeKind::destination) names.push_back(nodes[i].name);
    for (std::size_t port = 0; port < nodes[i].inputs.size(); ++port) {
      const std::size_t input = nodes[i].inputs[port].value();
      const bool may_ask =
          !is_tapped || nodes[i].kind == NodeKind::sql || (nodes[i].kind == NodeKind::lookup && port == 1);
      (may_ask && checked.nodes()[input].output.value().is_store ? is_asked : is_read)[input] = true;
    }
  }
  std::ranges::reverse(names);
  return names;
}

std::map<std::size_t, std::size_t> nodes_of_joins(const plan::Plan& plan, const flow::Flow& flow) {
  std::map<std::size_t, std::size_t> owners;
  std::vector<bool> is_seen(plan.nodes.size());
  for (std::size_t owner = 0; owner < flow.nodes.size(); ++owner) {
    const auto sink = std::ranges::find(plan.sinks, flow.nodes[owner].name, &plan::Sink::name);
    if (sink == plan.sinks.end()) continue;
    for (std::vector<plan::NodeId> open = {sink->input}; !open.empty();) {
      const plan::NodeId id = open.back();
      open.pop_back();
      if (is_seen[id]) continue;
      is_seen[id] = true;
      std::ranges::copy(plan.nodes[id].inputs, std::back_inserter(open));
      std::visit(
          [&](const auto& step) {
            if constexpr (requires { step.number; }) owners[step.number] = owner;
          },
          plan.nodes[id].step);
    }
  }
  return owners;
}

}  // namespace tenon::serve
