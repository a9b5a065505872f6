#pragma once

#include <memory>

#include "connect/connector.h"

namespace tenon::stores {

std::unique_ptr<connect::Connector> make_redis_connector(const connect::Surroundings& surroundings);

}  // namespace tenon::stores
