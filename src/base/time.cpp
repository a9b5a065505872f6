#include "base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace tenon {

std::string span_text(Int128 span_ns) {
  static constexpr std::array<std::pair<std::int64_t, std::string_view>, 7> units = {{
      {ns_per_day, "d"},
      {ns_per_hour, "h"},
      {ns_per_minute, "m"},
      {ns_per_second, "s"},
      {ns_per_ms, "ms"},
      {ns_per_us, "us"},
      {1, "ns"},
  }};
  if (span_ns == 0) return "0s";
  const auto& [length, name] =
      *std::ranges::find_if(units, [&](const auto& unit) { return span_ns % unit.first == 0; });
  return fmt::format("{}{}", span_ns / length, name);
}

Int128 round_span_up(Int128 span_ns) {
  const Int128 unit_ns = span_ns > Int128{10} * ns_per_second ? ns_per_second : ns_per_ms;
  return ((span_ns + unit_ns - 1) / unit_ns) * unit_ns;
}

}  // namespace tenon
