#pragma once

#include "plan/options.h"
#include "stores/database.h"

namespace tenon::stores {

/// Throws an OptionError for a malformed URL, and for one of a confined script that names a file.
Server postgres_server(const plan::Options& options, bool is_confined);

}  // namespace tenon::stores
