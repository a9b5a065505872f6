#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon {

/// The parts of an option's value that no message may show: all of a password or a token, and the password
/// within a URL or a connection string. They point into `value`.
std::vector<std::string_view> secrets_in(std::string_view option, std::string_view value);

/// Replaces a value wherever it stands in a message. A short one only where it stands alone, or "1" and "a"
/// would garble the rest.
void hide(std::string& message, std::string_view value, std::string_view replacement = "***");

}  // namespace tenon
