#include "stores/checkpoint_table.h"

#include <fmt/core.h>

#include <charconv>

#include "base/hash.h"
#include "base/names.h"
#include "run/sink.h"

namespace tenon::stores {

CheckpointTable::CheckpointTable(std::string relation, std::string job, std::string destination)
    : relation_(std::move(relation)),
      job_(std::move(job)),
      destination_(std::move(destination)),
      run_id_(fmt::format("{:016x}", random_seed())) {}

std::uint64_t CheckpointTable::last_committed(Database& database) {
  try {
    if (!database.describe(relation_)) create_table(database, relation_, definition());
    begin(database);
    database.first_row(fmt::format("INSERT INTO {} (job, destination, checkpoint, run) VALUES ($1, $2, 0, "
                                   "'') ON CONFLICT DO NOTHING",
                                   relation_),
                       {job_, destination_});
    committed_ = read(database);
    database.commit([] {});
    return committed_.checkpoint;
  } catch (const Failure& failure) {
    if (failure.outlook != Failure::Outlook::final) throw;
    throw Failure(failure.outlook,
                  fmt::format("{}. Checkpoints need SELECT, INSERT and UPDATE on this table: {}",
                              failure.what(), printable(definition(), 400)));
  }
}

void CheckpointTable::commit_once(Database& database, std::uint64_t checkpoint, FunctionRef<void()> write) {
  const Entry own{checkpoint, run_id_};
  begin(database);
  if (const Entry found = read(database); found != own) {
    if (found.checkpoint < committed_.checkpoint) {
      throw Error(
          fmt::format("the database had committed checkpoint {} and now has {}, so it has lost results",
                      committed_.checkpoint, found.checkpoint));
    }
    if (found != committed_) {
      throw run::Overtaken(
          fmt::format("it has checkpoint {} from another process that runs this job, so this one stops",
                      found.checkpoint));
    }
    write();
    database.first_row(
        fmt::format(
            "UPDATE {} SET checkpoint = CAST($1 AS BIGINT), run = $2 WHERE job = $3 AND destination = $4",
            relation_),
        {std::to_string(checkpoint), run_id_, job_, destination_});
  }
  // The next try settles any doubt.
  database.commit([] {});
  committed_ = own;
}

std::string CheckpointTable::definition() const {
  return fmt::format(
      "CREATE TABLE {} (job TEXT, destination TEXT, checkpoint BIGINT NOT NULL, run TEXT NOT NULL, "
      "PRIMARY KEY (job, destination))",
      relation_);
}

void CheckpointTable::begin(Database& database) const {
  database.begin_alone(hash_bytes(job_, hash_bytes(destination_, 0)));
}

CheckpointTable::Entry CheckpointTable::read(Database& database) const {
  const std::vector<std::string> row = database.first_row(
      fmt::format("SELECT checkpoint, run FROM {} WHERE job = $1 AND destination = $2", relation_),
      {job_, destination_});
  if (row.empty()) throw Error(fmt::format("its row in {} was deleted", printable(relation_)));
  std::uint64_t checkpoint = 0;
  const std::string_view digits = row[0];
  if (std::from_chars(digits.begin(), digits.end(), checkpoint).ec != std::errc())
    throw Error(fmt::format("its row in {} has no checkpoint's number", printable(relation_)));
  return {checkpoint, row[1]};
}

}  // namespace tenon::stores
