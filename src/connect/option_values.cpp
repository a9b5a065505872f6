#include "connect/option_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/names.h"
#include "data/text_parse.h"

namespace tenon::connect {
namespace {

using plan::Option;
using plan::OptionError;

[[noreturn]] void refuse_name(const Option& option, std::string_view owner,
                              const std::vector<std::string>& known) {
  const auto is_known = [&known](std::string_view name) { return std::ranges::count(known, name) > 0; };
  const auto is_any = [&option](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, option.name) > 0;
  };
  std::string hint = did_you_mean(option.name, known);
  if (is_known("url") && is_any({"host", "hostname", "port", "database", "dbname"}))
    hint = " That goes into the url.";
  if (is_known("brokers") && is_any({"bootstrap.servers", "bootstrap_servers", "servers", "host"}))
    hint = " Did you mean \"brokers\"?";
  if (hint.empty()) {
    for (const std::string& name : known) hint += (hint.empty() ? " The options are " : ", ") + name;
    hint += '.';
  }
  throw OptionError(option.name,
                    fmt::format("{} has no option \"{}\".{}", owner, printable(option.name), hint));
}

}  // namespace

const Option* find_option(const plan::Options& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

const std::string& only_value(const Option& option) {
  if (option.values.size() != 1) {
    throw OptionError(option.name, fmt::format("{} takes one value, not a list", option.name));
  }
  return option.values.front();
}

void refuse_value(const Option& option, std::string_view choices) {
  throw OptionError(option.name, fmt::format("{} can be {}, not '{}'", option.name, choices,
                                             printable(only_value(option))));
}

void check_names(const plan::Options& options, std::string_view owner,
                 const std::vector<std::string>& known) {
  for (const Option& option : options) {
    if (std::ranges::find(known, option.name) == known.end()) refuse_name(option, owner, known);
  }
}

bool flag_value(const Option& option) {
  if (same_name(only_value(option), "true")) return true;
  if (!same_name(only_value(option), "false")) refuse_value(option, "true or false");
  return false;
}

std::uint64_t count_value(const Option& option, std::uint64_t least, std::uint64_t most) {
  const std::string& text = only_value(option);
  std::uint64_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || stop != text.data() + text.size() || count < least || count > most)
    refuse_value(option, fmt::format("a whole number from {} to {}", least, most));
  return count;
}

std::chrono::nanoseconds span_value(const Option& option) {
  const std::optional<std::int64_t> span_ns = parse_interval(lower_case(only_value(option)));
  if (!span_ns || *span_ns < 0) refuse_value(option, "an interval such as 5s");
  return std::chrono::nanoseconds(*span_ns);
}

}  // namespace tenon::connect
