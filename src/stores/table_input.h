#pragma once

#include <memory>

#include "connect/connector.h"
#include "stores/database.h"

namespace tenon::stores {

/// The rows of a whole table, a few blocks ahead of the run.
std::unique_ptr<run::Partition> read_table(const Server& server, const Table& table,
                                           const plan::Source& source, const run::Wanted& wanted,
                                           const connect::Surroundings& surroundings);

std::unique_ptr<run::Store> ask_table(const Server& server, const Table& table, const plan::Lookup& lookup,
                                      const std::vector<bool>& columns,
                                      const connect::Surroundings& surroundings);

}  // namespace tenon::stores
