#pragma once

#include <memory>

#include "connect/connector.h"

namespace tenon::stores {

std::unique_ptr<connect::Connector> make_http_connector(const connect::Surroundings& surroundings);

}  // namespace tenon::stores
