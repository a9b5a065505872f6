#pragma once

#include "flow/json.h"
#include "serve/flow_job.h"

namespace tenon::serve {

/// For the last node of the flow, which is a join: has the engine pair the first rows of its inputs, and
/// picks a few of them to show. Only the settings that decide what pairs need be sound.
flow::Json timeline_json(const Bench& bench, flow::Flow flow);

}  // namespace tenon::serve
