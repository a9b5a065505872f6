#pragma once

#include <memory>
#include <string_view>

#include "connect/connector.h"

namespace tenon::kafka {

/// Whether the options name one of these connectors.
bool names_topics(const plan::Options& options);

/// For `kafka` and `upsert-kafka`; null for any other name. The name is in lower case.
std::unique_ptr<connect::Connector> make_connector(std::string_view name,
                                                   const connect::Surroundings& surroundings);

}  // namespace tenon::kafka
