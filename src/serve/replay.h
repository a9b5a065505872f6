#pragma once

#include "flow/json.h"
#include "serve/flow_job.h"

namespace tenon::serve {

/// Reads a flow's inputs again, and says what becomes of one of their rows on its way to the last node.
flow::Json why_json(const Bench& bench, const flow::Flow& flow, const run::DeadLetter& row,
                    const std::stop_token& stop);

}  // namespace tenon::serve
