#pragma once

#include <string>
#include <string_view>

#include "flink/outside.h"
#include "sql/compile.h"

namespace tenon::flink {

/// The environment in which to check a flow for export: each `${NAME}` stands for itself.
sql::Environment export_environment(std::string script_name);

/// The script as Flink SQL. Throws a UsageError if it is wrong, or Flink would give it another meaning.
std::string export_script(std::string_view script, const std::string& script_name, Outside& outside);

}  // namespace tenon::flink
