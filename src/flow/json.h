#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace tenon::flow {

/// It keeps the order of members, so a file stays as it was written.
using Json = nlohmann::ordered_json;

/// Throws a UsageError, with the line and column, for what is no JSON, or is past a flow's limits.
Json parse_json(std::string_view text);

}  // namespace tenon::flow
