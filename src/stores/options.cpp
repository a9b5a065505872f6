#include "stores/options.h"

#include <fmt/core.h>

#include <limits>

#include "base/names.h"
#include "connect/option_values.h"
#include "stores/records.h"

namespace tenon::stores {
namespace {

using plan::Option;
using plan::OptionError;

const Spellings cache_size_names = {"lookup.partial-cache.max-rows", "lookup.cache.max-rows"};
const Spellings cache_ttl_names = {"lookup.partial-cache.expire-after-write", "lookup.cache.ttl"};
const Spellings cache_misses_names = {"lookup.partial-cache.cache-missing-key",
                                      "lookup.partial-cache.caching-missing-key",
                                      "lookup.cache.caching-missing-key"};

}  // namespace

const Option* find_any(const plan::Options& options, Spellings names) {
  const Option* found = nullptr;
  for (const std::string_view name : names) {
    const Option* option = connect::find_option(options, name);
    if (option == nullptr) continue;
    if (found != nullptr)
      throw OptionError(option->name, fmt::format("give {} or {}, not both", found->name, name));
    found = option;
  }
  return found;
}

std::string text_of(const plan::Options& options, Spellings names) {
  const Option* option = find_any(options, names);
  if (option == nullptr) return "";
  const std::string& text = connect::only_value(*option);
  if (text.find('\0') != std::string::npos)
    throw OptionError(option->name, option->name + " holds a zero byte");
  return text;
}

const Option& required(const plan::Options& options, Spellings names, std::string_view example) {
  const Option* option = find_any(options, names);
  if (text_of(options, names).empty()) {
    throw OptionError(option != nullptr ? option->name : "",
                      fmt::format("the option {} is needed, as in {}", *names.begin(), example));
  }
  return *option;
}

void check_input_names(const plan::Options& options, std::string_view owner, std::vector<std::string> own) {
  for (const std::string_view name :
       {"cache_ttl", "cache_size", "concurrency", "timeout", "retries", "batch_size"}) {
    if (const Option* option = connect::find_option(options, name)) {
      throw OptionError(
          option->name,
          fmt::format("{0} is an option of the join, as in LOOKUP JOIN ... ON ... WITH ({0} = ...)", name));
    }
  }
  for (std::string& name : time_option_names()) own.push_back(std::move(name));
  own.insert(own.end(), {"connector", "lookup.cache", "lookup.max-retries"});
  for (const Spellings names : {cache_size_names, cache_ttl_names, cache_misses_names})
    own.insert(own.end(), names.begin(), names.end());
  connect::check_names(options, owner, own);
  time_options(options);
}

std::string blamed_for(std::string_view message, const plan::Options& options) {
  const bool has_password = connect::find_option(options, "password") != nullptr;
  if (has_password && message.find("password") != std::string_view::npos) return "password";
  return find_any(options, {"url", "path"})->name;
}

plan::Asking asking_in(const plan::Options& options, plan::Asking asking) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint32_t>::max();
  if (const Option* option = find_any(options, {"lookup.max-retries"}))
    asking.retries = connect::count_value(*option, 0, most);
  if (const Option* option = find_any(options, cache_misses_names))
    asking.caches_misses = connect::flag_value(*option);
  const Option* kind = find_any(options, {"lookup.cache"});
  if (kind != nullptr && same_name(connect::only_value(*kind), "none")) return asking;
  if (const Option* option = find_any(options, cache_size_names))
    asking.cache_size = connect::count_value(*option, 0, most);
  if (const Option* option = find_any(options, cache_ttl_names))
    asking.cache_ttl_ns = connect::span_value(*option).count();
  if (kind == nullptr) return asking;
  if (!same_name(connect::only_value(*kind), "partial"))
    connect::refuse_value(*kind, "'NONE' or 'PARTIAL' (a JOIN without LOOKUP holds the whole table)");
  if (!asking.cache_size && !asking.cache_ttl_ns) {
    throw OptionError(kind->name, fmt::format("a PARTIAL cache needs '{}' or '{}'", *cache_size_names.begin(),
                                              *cache_ttl_names.begin()));
  }
  return asking;
}

}  // namespace tenon::stores
