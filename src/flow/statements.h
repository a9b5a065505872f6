#pragma once

#include <string>

#include "flow/draft.h"

// The SQL of each kind of node. It counts only if the draft has no problem.
namespace tenon::flow {

/// It puts its rows as they are read into the draft's inputs.
std::string write_source(Draft& draft);
std::string write_destination(Draft& draft);

std::string write_filter(Draft& draft);
std::string write_transform(Draft& draft);
std::string write_unpack(Draft& draft);
std::string write_combine(Draft& draft);
std::string write_aggregate(Draft& draft);
std::string write_query(Draft& draft);

/// For every join of two inputs.
std::string write_join(Draft& draft);
std::string write_aggregate_join(Draft& draft);

}  // namespace tenon::flow
