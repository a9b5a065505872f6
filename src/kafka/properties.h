#pragma once

#include <map>
#include <string>
#include <string_view>

#include "connect/confinement.h"
#include "plan/options.h"

namespace tenon::kafka {

/// librdkafka's settings, by name.
using Properties = std::map<std::string, std::string>;

inline constexpr std::string_view property_prefix = "properties.";

/// Takes an option `properties.NAME`, with a name of librdkafka's or of the Java client's. Throws an
/// OptionError, which never shows the value.
void add_property(const plan::Option& option, const connect::ScriptFolder& folder, Properties& properties);

/// Once all are added. Throws an OptionError for what librdkafka would refuse in words that do not help.
void check_properties(const Properties& properties);

}  // namespace tenon::kafka
