#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace tenon::sql {

/// For some nodes of a plan: conditions, any of which picks a row.
using RowConditions = std::map<plan::NodeId, std::vector<expr::ExprPtr>>;

/// Binds a condition such as `o.id = 17` to the inputs of a plan. It may name a stream, or an alias that a
/// join has for one of its sides; with no name, it holds for every input that has its columns. It is put on
/// the scan wherever it can be, so that it also picks the rows that a filter drops.
///
/// Throws a ScriptError, in which the condition has the given name.
RowConditions bind_row_condition(const plan::Plan& plan, std::string_view name, std::string_view text);

}  // namespace tenon::sql
