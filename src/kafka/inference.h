#pragma once

#include "connect/connector.h"
#include "kafka/options.h"

namespace tenon::kafka {

/// The columns of a stream that declares none: those of its latest Avro schema, else those that the first
/// messages of its topics show. Throws an Error if there is nothing to go by.
Schema infer_topic_columns(const Options& options, const connect::Surroundings& surroundings);

}  // namespace tenon::kafka
