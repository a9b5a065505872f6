#include "pipeline/reporting.h"

#include <fmt/core.h>

#include <cstdio>

namespace tenon::detail {

std::string join_node_kind(std::string_view kind) {
  return kind == "keyed" ? "join" : fmt::format("{} join", kind);
}

std::string default_name(const std::string& kind, std::size_t earlier) {
  return earlier == 0 ? kind : fmt::format("{} {}", kind, earlier + 1);
}

void print_warning(std::string_view message) { fmt::print(stderr, "tenon: warning: {}\n", message); }

}  // namespace tenon::detail
