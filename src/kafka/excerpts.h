#pragma once

#include <vector>

#include "base/function_ref.h"
#include "connect/connector.h"
#include "kafka/messages.h"
#include "kafka/offsets.h"

namespace tenon::kafka {

/// Before a run: reads ranges that have a stop, one after another, each for as long as `take` returns true.
/// It gets messages with their keys, and never none. Throws RequestFailed if the brokers fall silent.
void read_excerpts(const Options& options, const std::vector<Range>& ranges,
                   const connect::Surroundings& surroundings, FunctionRef<bool(const Range&, Messages)> take);

}  // namespace tenon::kafka
