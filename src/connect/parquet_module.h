#pragma once

#include <string>
#include <string_view>

#include "connect/parquet_abi.h"

namespace tenon::connect {

/// Loads it at the first call. If there is none, throws a UsageError that says how to get it.
const TenonParquet& parquet_module();

/// Throws an Error if a function of the module has failed. `verb` is what was to be done to the file.
void check_parquet(const char* failure, std::string_view verb, const std::string& file);

}  // namespace tenon::connect
