#include "run/aggregate_records.h"

#include <algorithm>

#include "base/limits.h"
#include "data/saved_values.h"

namespace tenon::run {
namespace {

using Stage = join::AggregateRecord::Stage;

/// The columns of a batch of records. The slots of the tickets follow, and then the values of each branch.
enum AggregateColumn : std::uint8_t {
  stage_column = KeyDictionary::Speller::columns,
  branch_column,
  event_time_column,
  rows_column,
  unseen_column,
  slice_column,
  ticket_column,
};

/// After a branch's arguments there is room for the origin and the record, which a log of unmatched rows
/// keeps.
std::size_t value_columns(const Branch& branch) { return branch.aggregator.arguments().size() + 2; }

Buffer<std::uint32_t> positions_of(std::span<const join::AggregateRecord> records,
                                   FunctionRef<bool(const join::AggregateRecord&)> is_wanted) {
  Buffer<std::uint32_t> positions;
  for (std::uint32_t i = 0; i < records.size(); ++i) {
    if (is_wanted(records[i])) positions.push_back(i);
  }
  return positions;
}

}  // namespace

bool AggregateRecords::has_ticket(const join::AggregateRecord& record) const {
  return (record.stage == Stage::waiting || record.stage == Stage::alone) &&
         kernel_.rules().gives_results(record.branch);
}

void AggregateRecords::save(Saver& saver) const {
  const KeyDictionary::Speller speller(keys_);
  std::vector<join::AggregateRecord> records;
  auto slices = make_column(Type::string());
  const auto flush = [&] {
    if (!records.empty())
      saver.rows(make_batch(records, speller, std::exchange(slices, make_column(Type::string()))));
    records.clear();
  };
  for (std::size_t shard = 0; shard < kernel_.shards(); ++shard) {
    kernel_.export_shard(shard, [&](const join::AggregateRecord& record) {
      records.push_back(record);
      if (record.stage == Stage::slice) {
        branches_[record.branch].aggregator.save(shard, static_cast<std::uint32_t>(record.handle), *slices);
      } else {
        slices->append_text("");
      }
      if (record.stage == Stage::waiting) saver.waiting(0);
      if (records.size() == limits::chunk_rows || slices->data.size() > limits::block_bytes) flush();
    });
  }
  flush();
}

Batch AggregateRecords::make_batch(std::span<const join::AggregateRecord> records,
                                   const KeyDictionary::Speller& speller, ColumnPtr slices) const {
  using join::AggregateRecord;
  Batch batch{records.size(), std::vector<ColumnPtr>(ticket_column)};
  speller.spell(word_column(records, &AggregateRecord::key), batch.columns);
  batch.columns[stage_column] = word_column(records, &AggregateRecord::stage);
  batch.columns[branch_column] = word_column(records, &AggregateRecord::branch);
  batch.columns[event_time_column] = word_column(records, &AggregateRecord::time);
  batch.columns[rows_column] = word_column(records, &AggregateRecord::rows);
  batch.columns[unseen_column] = word_column(records, &AggregateRecord::unseen);
  batch.columns[slice_column] = std::move(slices);

  Buffer<join::RowId> names;
  Buffer<join::Key> keys;
  Buffer<Time> times;
  for (const AggregateRecord& record : records) {
    names.push_back(has_ticket(record) ? record.ticket : join::no_row);
    keys.push_back(record.key);
    times.push_back(record.time);
  }
  Batch tickets =
      std::ranges::any_of(records, [this](const AggregateRecord& record) { return has_ticket(record); })
          ? tickets_.view().redeem({.tickets = names, .keys = keys, .times = times})()
          : needs_.slots().empty_batch(records.size());
  std::ranges::move(tickets.columns, std::back_inserter(batch.columns));

  for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
    std::ranges::transform(records, names.begin(), [branch](const AggregateRecord& record) {
      return record.branch == branch && record.stage != Stage::slice ? record.handle : join::no_row;
    });
    std::vector<ColumnPtr> values = branches_[branch].values.view().gather(names);
    values.resize(value_columns(branches_[branch]));
    std::ranges::move(values, std::back_inserter(batch.columns));
  }
  return batch;
}

void AggregateRecords::load(const Batch& batch, FunctionRef<void(const Batch&)> check_tickets,
                            ParallelFor parallel_for) {
  ByteReader::require(batch.columns.size() > ticket_column);
  KeyWords keys = keys_.from_spelling(batch.columns);
  keys_.number(keys, parallel_for);
  const std::span stages = saved_words<std::uint64_t>(batch, stage_column);
  const std::span branches = saved_words<std::uint64_t>(batch, branch_column);
  const std::span times = saved_words<Time>(batch, event_time_column);
  const std::span rows = saved_words<std::uint64_t>(batch, rows_column);
  const std::span unseen = saved_words<std::uint64_t>(batch, unseen_column);
  std::vector<join::AggregateRecord> records(batch.rows);
  for (std::size_t i = 0; i < batch.rows; ++i) {
    ByteReader::require(stages[i] <= static_cast<std::uint64_t>(Stage::slice) &&
                        branches[i] < branches_.size());
    records[i] = {.stage = static_cast<Stage>(stages[i]),
                  .branch = branches[i],
                  .key = keys.words[i],
                  .time = times[i],
                  .rows = static_cast<std::uint32_t>(rows[i]),
                  .unseen = static_cast<std::uint32_t>(unseen[i])};
  }
  load_tickets(batch, check_tickets, records);
  load_values(batch, records);
  const Column& slices = saved_texts(batch, slice_column);
  for (std::size_t i = 0; i < records.size(); ++i) {
    const join::AggregateRecord& record = records[i];
    const std::uint32_t slot = kernel_.import_record(record);
    if (record.stage == Stage::slice)
      branches_[record.branch].aggregator.merge_saved(join::shard_of(record.key, kernel_.shards()), slot,
                                                      slices.text(i));
  }
}

void AggregateRecords::load_tickets(const Batch& batch, FunctionRef<void(const Batch&)> check,
                                    std::span<join::AggregateRecord> records) {
  const Buffer<std::uint32_t> own =
      positions_of(records, [this](const join::AggregateRecord& record) { return has_ticket(record); });
  if (own.empty()) return;
  Batch columns = saved_columns(batch, ticket_column, needs_.slots().count());
  check(columns);
  needs_.prune(columns);
  Buffer<join::Key> keys;
  for (const std::uint32_t position : own) keys.push_back(records[position].key);
  const Buffer<RowAddress> tickets = tickets_.keep(take(columns, own), keys);
  for (std::size_t i = 0; i < own.size(); ++i) records[own[i]].ticket = tickets[i];
}

void AggregateRecords::load_values(const Batch& batch, std::span<join::AggregateRecord> records) {
  std::size_t first_column = ticket_column + needs_.slots().count();
  for (std::size_t number = 0; number < branches_.size(); ++number) {
    Branch& branch = branches_[number];
    const Batch columns = saved_columns(batch, first_column, branch.values.columns());
    first_column += value_columns(branch);
    const Buffer<std::uint32_t> own = positions_of(records, [number](const join::AggregateRecord& record) {
      return record.branch == number && record.stage != Stage::slice;
    });
    if (own.empty()) continue;
    const auto& arguments = branch.aggregator.arguments();
    for (std::size_t i = 0; i < arguments.size(); ++i)
      require_values_of(arguments[i]->type, columns.columns[i].get());
    const Buffer<RowAddress> names =
        branch.values.keep(take(columns, own), [&](auto visit) { kernel_.visit_rows(number, visit); });
    for (std::size_t i = 0; i < names.size(); ++i) records[own[i]].handle = names[i];
  }
}

}  // namespace tenon::run
