#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tenon::sql {

/// An interval as it is written. Months have no fixed length, so they are kept apart.
struct Duration {
  std::int64_t months = 0;
  std::int64_t span_ns = 0;
};

/// Whether it is a unit such as `s`, `MINUTE` or `years`.
bool is_duration_unit(std::string_view word);

/// Reads any whole years, quarters and months, and then what `parse_interval` reads.
std::optional<Duration> parse_duration(std::string_view text);

}  // namespace tenon::sql
