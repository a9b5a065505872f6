#include "tenon/report.h"

#include <fmt/core.h>

#include <ostream>

#include "base/error.h"
#include "base/names.h"

namespace tenon {

const NodeReport& Report::operator[](std::string_view name) const {
  std::vector<std::string> names;
  for (const NodeReport& node : nodes) {
    if (node.name == name) return node;
    names.push_back(node.name);
  }
  throw UsageError(fmt::format("No node is named \"{}\".{}", printable(name), did_you_mean(name, names)));
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  for (const NodeReport& node : report.nodes) {
    out << fmt::format("{}: {} in, {} out", printable(node.name), grouped(node.received),
                       grouped(node.emitted));
    out << (node.failed > 0 ? fmt::format(", {} failed\n", grouped(node.failed)) : "\n");
    for (const Counts& side : node.sides) {
      out << fmt::format("  {}: {} matched, {} unmatched, {} late, {} duplicate, {} held\n",
                         counted(side.rows, "row"), grouped(side.matched), grouped(side.unmatched),
                         grouped(side.late), grouped(side.duplicate), grouped(side.held()));
    }
  }
  return out;
}

}  // namespace tenon
