#pragma once

#include <string>
#include <string_view>

// What pipelines and scripts tell a program in the same words.

namespace tenon::detail {

/// A join's kind in a Report, from that of `join::kind_name`.
std::string join_node_kind(std::string_view kind);
/// For a node that has been given no name, and follows so many of its kind.
std::string default_name(const std::string& kind, std::size_t earlier);
/// Where warnings go unless the program takes them.
void print_warning(std::string_view message);

}  // namespace tenon::detail
