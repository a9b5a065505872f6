#include <algorithm>

#include "base/error.h"
#include "base/percent_encoding.h"
#include "serve/http_server.h"

namespace tenon::serve {
namespace {

std::string unescaped(std::string_view part) {
  std::optional<std::string> decoded = percent_decoded(part);
  if (!decoded)
    throw UsageError("The address has a % without two hexadecimal digits. Write a % itself as %25.");
  return std::move(*decoded);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

}  // namespace

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string Request::parameter(std::string_view name) const {
  for (const std::string_view part : split(query, '&')) {
    if (!part.starts_with(name) || !part.substr(name.size()).starts_with('=')) continue;
    std::string value(part.substr(name.size() + 1));
    std::ranges::replace(value, '+', ' ');
    return unescaped(value);
  }
  return "";
}

std::vector<std::string> Request::path_parts() const {
  std::vector<std::string> parts;
  for (const std::string_view part : split(std::string_view(path).substr(path.starts_with('/') ? 1 : 0), '/'))
    parts.push_back(unescaped(part));
  return parts;
}

}  // namespace tenon::serve
