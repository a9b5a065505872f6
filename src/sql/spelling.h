#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// For a front end that writes SQL.
namespace tenon::sql {

/// In quotes, unless it can stand anywhere without them.
std::string spell_name(std::string_view name);
std::string spell_text(std::string_view text);

enum class Fragment : std::uint8_t { expression, query, type };

/// The text from its first token to its last, so that it can't reach into what is put around it; empty if it
/// has none. Throws a UsageError unless it is exactly one of its kind.
std::string whole_fragment(Fragment kind, std::string_view text);

}  // namespace tenon::sql
