#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plan/options.h"

// Reading the entries of a connector's `WITH (...)`. A wrong one throws an OptionError.
namespace tenon::connect {

/// Null if it is not there.
const plan::Option* find_option(const plan::Options& options, std::string_view name);

/// Refuses an option that is not known. `owner` is such as "a file".
void check_names(const plan::Options& options, std::string_view owner, const std::vector<std::string>& known);

const std::string& only_value(const plan::Option& option);
bool flag_value(const plan::Option& option);
std::uint64_t count_value(const plan::Option& option, std::uint64_t least, std::uint64_t most);
/// Not below zero.
std::chrono::nanoseconds span_value(const plan::Option& option);

/// `choices` is such as "'gzip' or 'none'". The message shows the value.
[[noreturn]] void refuse_value(const plan::Option& option, std::string_view choices);

}  // namespace tenon::connect
