#pragma once

#include <array>
#include <string>
#include <vector>

#include "run/fit.h"
#include "run/join_rows.h"

// What follows from a join's plan alone, before any row has come.

namespace tenon::run {

/// The primary key of a table, unless the join's key does the same work.
std::vector<expr::ExprPtr> separate_primary_key(const plan::Join& join);
join::Rules kernel_rules(join::Rules rules, const Context& context);

/// What each side's time follows.
std::array<Clock, 2> side_clocks(const plan::Join& join, const Context& context);
Reading reading_of(const plan::Join& join, const Context& context);
/// Whether the kernel must get the rows of both sides in the order in which they were read.
bool takes_turns(const plan::Join& join, const Context& context);
/// Whether right deletes may come that have no time of their own.
bool dates_deletes(const plan::Join& join, const Context& context);

std::string memory_advice_for(const plan::Join& join, const Context& context);
/// What a checkpoint must know of it.
Fit fit_of(const plan::Join& join, const Context& context, const JoinRows& rows);

}  // namespace tenon::run
