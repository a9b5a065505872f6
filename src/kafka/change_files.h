#pragma once

#include <memory>

#include "connect/connector.h"

// Debezium's change events in files and pipes, one to a line, as a dump of a topic has them.
namespace tenon::kafka {

/// For options that name files.
bool names_change_events(const plan::Options& options);

/// It reads the lines through `files`, which outlives it.
std::unique_ptr<connect::Connector> make_change_files(connect::Connector& files);

}  // namespace tenon::kafka
