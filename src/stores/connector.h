#pragma once

#include <memory>
#include <string_view>

#include "connect/connector.h"

namespace tenon::stores {

/// Whether one connector serves this name and the other databases'. It must see all of a script's, since a
/// SQLite file that is read under one name may be written under another.
bool is_database(std::string_view name);

/// For `postgres`, `postgresql`, `jdbc`, `sqlite`, `redis` and `http`; null for any other name. The name is
/// in lower case.
std::unique_ptr<connect::Connector> make_connector(std::string_view name,
                                                   const connect::Surroundings& surroundings);

}  // namespace tenon::stores
