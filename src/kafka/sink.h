#pragma once

#include <memory>

#include "connect/connector.h"
#include "kafka/options.h"

namespace tenon::kafka {

/// Connects, and throws an Error if a broker, the topic or the registry is not there.
std::unique_ptr<run::Sink> open_topic_sink(const Options& options, const plan::Sink& sink,
                                           const Schema& schema, const connect::Surroundings& surroundings);

std::string destination_of(const Options& options, const plan::Sink& sink);
std::string transactional_id(const std::string& job, const std::string& destination);

}  // namespace tenon::kafka
