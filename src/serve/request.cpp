#include <charconv>

#include "serve/http_server.h"

namespace tenon::serve {
namespace {

std::string percent_decoded(std::string_view text, char plus) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += text[i] == '+' ? plus : text[i];
    }
  }
  return decoded;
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
    if (part.starts_with(name) && part.substr(name.size()).starts_with('='))
      return percent_decoded(part.substr(name.size() + 1), ' ');
  }
  return "";
}

std::vector<std::string> Request::path_parts() const {
  std::vector<std::string> parts;
  for (const std::string_view part : split(std::string_view(path).substr(path.starts_with('/') ? 1 : 0), '/'))
    parts.push_back(percent_decoded(part, '+'));
  return parts;
}

}  // namespace tenon::serve
