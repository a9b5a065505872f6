#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stores/database.h"

namespace tenon::stores {

/// One sink's row in the table that says which checkpoint's results a database has. The row also names the
/// run that may add to them, which shuts out an earlier one that is still alive.
class CheckpointTable {
 public:
  static constexpr std::string_view name = "tenon_checkpoints";

  /// The relation is as SQL.
  CheckpointTable(std::string relation, std::string job, std::string destination);

  /// Makes the row this run's, with the table if need be. Returns its checkpoint, or 0.
  std::uint64_t take_over(Database& database);

  /// Commits the checkpoint's number with what `write` writes, unless an earlier try has.
  void commit_once(Database& database, std::uint64_t checkpoint, FunctionRef<void()> write);

 private:
  std::string definition() const;
  void create(Database& database) const;
  void begin(Database& database) const;
  /// Throws an Error if the row is no longer this run's.
  std::uint64_t read(Database& database) const;

  const std::string relation_;
  const std::string job_;
  const std::string destination_;
  const std::string run_id_;
  std::uint64_t committed_ = 0;
};

}  // namespace tenon::stores
