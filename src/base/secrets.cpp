#include "base/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/names.h"

namespace tenon {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

bool names_secret(std::string_view name) {
  constexpr std::array words = {"password",  "passwd",        "secret",  "token",   "jaas",
                                "user-info", "user.info",     "key.pem", "api_key", "api-key",
                                "apikey",    "authorization", "cookie"};
  const std::string lower = lower_case(name);
  return std::ranges::any_of(words, [&lower](std::string_view word) { return lower.find(word) != nowhere; });
}

// As in `?password=x&`, `password='x y'` and `Authorization: x`.
void add_named(std::string_view value, std::vector<std::string_view>& secrets) {
  for (std::size_t mark = value.find_first_of("=:"); mark != nowhere;
       mark = value.find_first_of("=:", mark + 1)) {
    const std::size_t name = mark == 0 ? 0 : value.find_last_of(" ?&;/=:", mark - 1) + 1;
    if (!names_secret(value.substr(name, mark - name))) continue;
    std::string_view rest = value.substr(std::min(value.find_first_not_of(" '\"", mark + 1), value.size()));
    const char before = *(rest.data() - 1);
    const bool is_quoted = before == '\'' || before == '"';
    if (value[mark] == '=') rest = rest.substr(0, is_quoted ? rest.find(before) : rest.find_first_of(" &;"));
    secrets.push_back(rest);
  }
}

}  // namespace

std::vector<std::string_view> secrets_in(std::string_view option, std::string_view value) {
  std::vector<std::string_view> secrets;
  if (names_secret(option)) secrets.push_back(value);
  if (const std::size_t scheme = value.find("://"); scheme != nowhere) {
    const std::size_t colon = value.find(':', scheme + 3);
    const std::size_t at = value.rfind('@');
    if (at != nowhere && colon < at) secrets.push_back(value.substr(colon + 1, at - colon - 1));
  }
  add_named(value, secrets);
  std::erase(secrets, "");
  return secrets;
}

void hide(std::string& message, std::string_view value, std::string_view replacement) {
  constexpr std::size_t short_bytes = 3;
  if (value.empty()) return;
  for (std::size_t at = message.find(value); at != nowhere; at = message.find(value, at)) {
    const bool is_inside_word =
        (at > 0 && is_word_character(message[at - 1])) || is_word_character(message[at + value.size()]);
    if (value.size() <= short_bytes && is_inside_word) {
      ++at;
    } else {
      message.replace(at, value.size(), replacement);
      at += replacement.size();
    }
  }
}

}  // namespace tenon
