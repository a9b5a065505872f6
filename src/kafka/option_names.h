#pragma once

#include <cstdint>
#include <string>

#include "plan/options.h"

namespace tenon::kafka {

enum class Role : std::uint8_t { stream, sink };

/// Tenon's name for an option that may have one of Flink's.
std::string own_name(const std::string& written);

/// Throws an OptionError for an option that is unknown in this role, is given under two names, or asks in
/// Flink's words for what Tenon does not do.
void check_option_names(const plan::Options& options, Role role);

/// Whether it is left to the client library.
bool is_property(const plan::Option& option);

}  // namespace tenon::kafka
