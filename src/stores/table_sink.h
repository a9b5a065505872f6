#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "connect/connector.h"
#include "stores/database.h"

namespace tenon::stores {

/// When a sink's rows go to the database.
struct Batching {
  /// Throws an OptionError.
  explicit Batching(const plan::Options& options);
  static std::vector<std::string> option_names();

  std::size_t size = 5000;
  std::chrono::nanoseconds max_wait = std::chrono::seconds(1);
  Retries retries;
  /// If the size and the wait do not go together.
  std::optional<std::string> warning;
};

/// As SQL.
struct SinkTables {
  std::string results;
  /// Only a run that has checkpoints uses it.
  std::string checkpoints;
};

/// Checks a table that is there. One that is not is created with the first batch, or at the end.
std::unique_ptr<run::Sink> write_table(const Server& server, const SinkTables& tables, const plan::Sink& sink,
                                       const Schema& schema, const connect::Surroundings& surroundings);

}  // namespace tenon::stores
