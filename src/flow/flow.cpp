#include "flow/flow.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/names.h"

namespace tenon::flow {

std::size_t Flow::index_of(std::string_view id) const {
  const auto found = std::ranges::find(nodes, id, &Node::id);
  if (found == nodes.end()) throw UsageError(fmt::format("the flow has no node \"{}\"", printable(id)));
  return static_cast<std::size_t>(found - nodes.begin());
}

std::vector<bool> Flow::leading_to(std::size_t node) const {
  std::vector<bool> leads(nodes.size());
  leads[node] = true;
  for (std::size_t later = node + 1; later-- > 0;) {
    for (const std::optional<std::size_t>& input : nodes[later].inputs) {
      if (leads[later] && input) leads[*input] = true;
    }
  }
  return leads;
}

Flow Flow::up_to(std::size_t node) const {
  const std::vector<bool> leads = leading_to(node);
  std::vector<std::size_t> moved(nodes.size());
  Flow part;
  for (std::size_t old = 0; old <= node; ++old) {
    if (!leads[old]) continue;
    moved[old] = part.nodes.size();
    for (std::optional<std::size_t>& input : part.nodes.emplace_back(nodes[old]).inputs) {
      if (input) input = moved[*input];
    }
  }
  return part;
}

bool is_flow(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && text[first] == '{';
}

}  // namespace tenon::flow
