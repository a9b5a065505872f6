#pragma once

#include <string>

#include "stores/database.h"

namespace tenon::stores {

Server sqlite_server(const std::string& path);

/// Gives the file a write-ahead log, for good. Without one, a writer waits for the reader that waits for it.
void allow_reading_while_writing(const Server& sqlite);

}  // namespace tenon::stores
