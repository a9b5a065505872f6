#pragma once

#include "plan/options.h"
#include "stores/database.h"

namespace tenon::stores {

/// Throws an OptionError for a malformed URL.
Server postgres_server(const plan::Options& options);

}  // namespace tenon::stores
