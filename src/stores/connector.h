#pragma once

#include <memory>
#include <string_view>

#include "connect/connector.h"

namespace tenon::stores {

/// For `postgres`, `postgresql`, `jdbc`, `sqlite`, `redis` and `http`; null for any other name. The name is
/// in lower case.
std::unique_ptr<connect::Connector> make_connector(std::string_view name,
                                                   const connect::Surroundings& surroundings);

}  // namespace tenon::stores
