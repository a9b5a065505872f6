#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tenon {

/// The text as one part of a URL's path or query: all but letters, digits and `-._~` become `%XX`.
std::string percent_encoded(std::string_view text);

/// None if a `%` lacks its two hexadecimal digits.
std::optional<std::string> percent_decoded(std::string_view text);

}  // namespace tenon
