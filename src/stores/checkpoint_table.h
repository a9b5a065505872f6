#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stores/database.h"

namespace tenon::stores {

/// One sink's row in the table that says which checkpoint's results a database has. The row also names the
/// run that wrote them, so of two processes with one job only the quicker goes on.
class CheckpointTable {
 public:
  static constexpr std::string_view name = "tenon_checkpoints";

  /// The relation is as SQL.
  CheckpointTable(std::string relation, std::string job, std::string destination);

  /// Makes the row, and the table, if need be. Returns its checkpoint, or 0.
  std::uint64_t last_committed(Database& database);

  /// Commits the checkpoint's number with what `write` writes, unless an earlier try has.
  void commit_once(Database& database, std::uint64_t checkpoint, FunctionRef<void()> write);

 private:
  struct Entry {
    std::uint64_t checkpoint = 0;
    std::string run_id;

    bool operator==(const Entry&) const = default;
  };

  std::string definition() const;
  void begin(Database& database) const;
  Entry read(Database& database) const;

  const std::string relation_;
  const std::string job_;
  const std::string destination_;
  const std::string run_id_;
  Entry committed_;
};

}  // namespace tenon::stores
