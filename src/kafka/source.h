#pragma once

#include "connect/connector.h"
#include "kafka/options.h"

namespace tenon::kafka {

/// Connects, and throws an Error if a broker, a topic or the registry is not there.
run::OpenSource open_topics(const Options& options, const plan::Source& source, const run::Wanted& wanted,
                            const connect::Surroundings& surroundings);

}  // namespace tenon::kafka
