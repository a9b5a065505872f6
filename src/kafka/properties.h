#pragma once

#include <map>
#include <string>
#include <string_view>

#include "plan/options.h"

namespace tenon::kafka {

/// librdkafka's settings, by name.
using Properties = std::map<std::string, std::string>;

inline constexpr std::string_view property_prefix = "properties.";

/// Takes an option `properties.NAME`, with a name of librdkafka's or of the Java client's. Throws an
/// OptionError, which never shows the value.
void add_property(const plan::Option& option, Properties& properties);

/// Once all are added: makes their paths start at `folder`. Throws an OptionError for what librdkafka would
/// refuse in words that do not help.
void complete_properties(const std::string& folder, Properties& properties);

}  // namespace tenon::kafka
