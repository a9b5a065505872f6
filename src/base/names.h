#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

/// Names ignore the case of ASCII letters.
bool same_name(std::string_view a, std::string_view b);
std::string lower_case(std::string_view name);

/// ` Did you mean "amount"?` if one of the known names is close to this one, else nothing.
std::string did_you_mean(std::string_view name, std::span<const std::string> known);

/// A user's text as it may stand in a message: control characters escaped, and cut if it is long.
std::string printable(std::string_view text, std::size_t max_bytes = 80);
/// The same for the name of a file, a partition or an output, which is of little use if it is cut.
std::string printable_place(std::string_view place);

/// As SQL has it: the quote is doubled within.
std::string between_quotes(std::string_view text, char quote);

/// `1,234`, and `1,234 rows`.
std::string grouped(std::uint64_t number);
std::string counted(std::uint64_t count, std::string_view noun);
/// `1.5 MiB`.
std::string size_text(std::uint64_t bytes);

}  // namespace tenon
