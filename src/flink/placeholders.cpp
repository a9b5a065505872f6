#include "flink/placeholders.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/secrets.h"

namespace tenon::flink {
namespace {

bool is_one_placeholder(std::string_view text) {
  return text.starts_with("${") && text.find('}') == text.size() - 1;
}

std::string variable_name(std::string words) {
  for (char& c : words) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
  }
  return words;
}

std::string value_without_secrets(const std::string& value, std::string_view option, std::string_view owner) {
  std::vector<std::string_view> secrets = secrets_in(option, value);
  if (secrets.empty()) return value;
  // Of two that overlap the outer goes, and the inner with it.
  std::ranges::stable_sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
  const std::string_view name = option.substr(option.starts_with("properties.") ? option.find('.') + 1 : 0);
  std::string text;
  std::size_t done = 0;
  for (int count = 0; const std::string_view secret : secrets) {
    const auto begin = static_cast<std::size_t>(secret.data() - value.data());
    if (begin >= done) {
      text += value.substr(done, begin - done);
      const std::string words =
          fmt::format("{}_{}{}", owner, secret.size() == value.size() ? name : "password",
                      ++count > 1 ? std::to_string(count) : "");
      text += is_one_placeholder(secret) ? std::string(secret) : "${" + variable_name(words) + "}";
    }
    done = std::max(done, begin + secret.size());
  }
  return text + value.substr(done);
}

}  // namespace

bool has_placeholder(std::string_view value) { return value.find("${") != std::string_view::npos; }

bool has_placeholder(const plan::Options& options) {
  return std::ranges::any_of(options, [](const plan::Option& option) {
    return std::ranges::any_of(option.values,
                               [](const std::string& value) { return has_placeholder(value); });
  });
}

plan::Options filled_in(plan::Options options, FunctionRef<std::string(const std::string& name)> value_of) {
  for (plan::Option& option : options) {
    for (std::string& value : option.values) {
      for (std::size_t open = value.find("${"); open != std::string::npos; open = value.find("${", open)) {
        const std::size_t length = value.find('}', open) + 1 - open;
        const std::string filling = value_of(value.substr(open + 2, length - 3));
        value.replace(open, length, filling);
        open += filling.size();
      }
    }
  }
  return options;
}

plan::Options without_secrets(plan::Options options, std::string_view owner) {
  for (plan::Option& option : options) {
    for (std::string& value : option.values) value = value_without_secrets(value, option.name, owner);
  }
  return options;
}

}  // namespace tenon::flink
