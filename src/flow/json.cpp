#include "flow/json.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "base/names.h"

namespace tenon::flow {

Json parse_json(std::string_view text) {
  if (text.size() > limits::flow_bytes)
    throw UsageError(fmt::format("a flow may have {} MiB", limits::flow_bytes >> 20));
  // Finding a member takes as long as an object is.
  std::array<std::size_t, limits::flow_nesting + 2> members{};
  const auto check_limits = [&members](int depth, Json::parse_event_t event, const Json& /*value*/) {
    const auto level = static_cast<std::size_t>(depth);
    if (level > limits::flow_nesting) throw UsageError("the JSON is nested more deeply than any flow");
    if (event == Json::parse_event_t::object_start) members[level + 1] = 0;
    if (event == Json::parse_event_t::key && ++members[level] > limits::flow_members)
      throw UsageError(fmt::format("an object of a flow may have {} members", limits::flow_members));
    return true;
  };
  try {
    return Json::parse(text, check_limits);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    // What follows would repeat the text, which may hold a secret.
    const std::size_t first = message.find("] ") + 2;
    throw UsageError(printable(message.substr(first, message.find("; last read") - first), 400));
  }
}

}  // namespace tenon::flow
