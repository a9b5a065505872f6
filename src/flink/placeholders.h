#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "plan/options.h"

// An export is planned with each `${NAME}` standing for itself, so no variable's value can get into it.
namespace tenon::flink {

bool has_placeholder(std::string_view value);
bool has_placeholder(const plan::Options& options);

/// Puts what `value_of` gives in place of each.
plan::Options filled_in(plan::Options options, FunctionRef<std::string(const std::string& name)> value_of);

/// Makes a placeholder of each password or token that is typed out, such as `${ORDERS_PASSWORD}`.
plan::Options without_secrets(plan::Options options, std::string_view owner);

}  // namespace tenon::flink
