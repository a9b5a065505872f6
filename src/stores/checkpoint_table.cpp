#include "stores/checkpoint_table.h"

#include <fmt/core.h>

#include <charconv>

#include "base/hash.h"
#include "base/names.h"

namespace tenon::stores {

CheckpointTable::CheckpointTable(std::string relation, std::string job, std::string destination)
    : relation_(std::move(relation)),
      job_(std::move(job)),
      destination_(std::move(destination)),
      run_id_(fmt::format("{:016x}", random_seed())) {}

std::uint64_t CheckpointTable::take_over(Database& database) {
  try {
    if (!database.describe(relation_)) create(database);
    begin(database);
    database.first_row(
        fmt::format("INSERT INTO {} (job, destination, checkpoint, run) VALUES ($1, $2, 0, $3) "
                    "ON CONFLICT (job, destination) DO UPDATE SET run = excluded.run",
                    relation_),
        {job_, destination_, run_id_});
    committed_ = read(database);
    database.commit([] {});
    return committed_;
  } catch (const Failure& failure) {
    if (failure.outlook != Failure::Outlook::final) throw;
    throw Failure(failure.outlook,
                  fmt::format("{}. Checkpoints need SELECT, INSERT and UPDATE on this table: {}",
                              failure.what(), printable(definition(), 400)));
  }
}

void CheckpointTable::commit_once(Database& database, std::uint64_t checkpoint, FunctionRef<void()> write) {
  begin(database);
  if (const std::uint64_t found = read(database); found != checkpoint) {
    if (found != committed_) {
      throw Error(
          fmt::format("the database had committed checkpoint {} and now has {}, so it has lost results",
                      committed_, found));
    }
    write();
    database.first_row(
        fmt::format("UPDATE {} SET checkpoint = CAST($1 AS BIGINT) WHERE job = $2 AND destination = $3",
                    relation_),
        {std::to_string(checkpoint), job_, destination_});
  }
  // The next try settles any doubt.
  database.commit([] {});
  committed_ = checkpoint;
}

std::string CheckpointTable::definition() const {
  return fmt::format(
      "CREATE TABLE {} (job TEXT, destination TEXT, checkpoint BIGINT NOT NULL, run TEXT NOT NULL, "
      "PRIMARY KEY (job, destination))",
      relation_);
}

void CheckpointTable::create(Database& database) const {
  try {
    database.execute(definition());
  } catch (const Failure& failure) {
    // Another job may have been quicker.
    if (failure.outlook != Failure::Outlook::final || !database.describe(relation_)) throw;
  }
}

void CheckpointTable::begin(Database& database) const {
  database.begin_alone(hash_bytes(job_, hash_bytes(destination_, 0)));
}

std::uint64_t CheckpointTable::read(Database& database) const {
  const std::vector<std::string> row = database.first_row(
      fmt::format("SELECT checkpoint, run FROM {} WHERE job = $1 AND destination = $2", relation_),
      {job_, destination_});
  if (row.empty()) throw Error(fmt::format("its row in {} was deleted", printable(relation_)));
  if (row[1] != run_id_) throw Error("another process has taken this job over, so this one stops");
  std::uint64_t checkpoint = 0;
  const std::string_view digits = row[0];
  if (std::from_chars(digits.begin(), digits.end(), checkpoint).ec != std::errc())
    throw Error(fmt::format("its row in {} has no checkpoint's number", printable(relation_)));
  return checkpoint;
}

}  // namespace tenon::stores
