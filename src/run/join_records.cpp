#include "run/join_records.h"

#include <algorithm>

#include "base/limits.h"
#include "join/saved.h"

namespace tenon::run {
namespace {

using join::left;
using join::Record;
using join::right;
using join::Side;

/// The columns of a batch of records. The left payload's slots follow, and then the right's.
enum RecordColumn : std::uint8_t {
  primary_key_column = KeyDictionary::Speller::columns,
  tag_column = 2 * KeyDictionary::Speller::columns,
  time_column,
  window_column,
  sequence_column,
  payload_column,
};

/// Beside the record's own small fields, a tag says which payloads it has.
constexpr int kind_shift = 16;
constexpr int side_shift = 18;
constexpr int payload_shift = 19;

join::RowId& row_on(Side side, Record& record) { return side == record.side ? record.row : record.partner; }

std::uint64_t tag_of(Record record) {
  std::uint64_t tag = record.flags | (record.row_flags << 8U) |
                      (static_cast<unsigned>(record.kind) << kind_shift) |
                      (unsigned{record.side} << side_shift);
  for (const Side side : join::both_sides)
    tag |= (row_on(side, record) != join::no_row ? 1U : 0U) << (payload_shift + side);
  return tag;
}

Record record_of(std::uint64_t tag) {
  return {.kind = static_cast<Record::Kind>((tag >> kind_shift) & 3),
          .side = static_cast<Side>((tag >> side_shift) & 1),
          .flags = static_cast<std::uint8_t>(tag),
          .row_flags = static_cast<std::uint8_t>(tag >> 8)};
}

}  // namespace

void JoinRecords::save(join::Kernel& kernel, Saver& saver) const {
  const KeyDictionary::Speller keys(keys_);
  const KeyDictionary::Speller primary_keys(primary_keys_);
  std::vector<Record> records;
  const auto flush = [&] {
    if (records.empty()) return;
    saver.rows(make_batch(records, keys, primary_keys));
    for (const Record& record : records) {
      if (record.side == left && rules_.enriches()) saver.waiting(record.sequence);
    }
    records.clear();
  };
  kernel.visit_records([&](const Record& record) {
    records.push_back(record);
    if (records.size() == limits::chunk_rows) flush();
  });
  flush();
}

Batch JoinRecords::make_batch(std::span<Record> records, const KeyDictionary::Speller& keys,
                              const KeyDictionary::Speller& primary_keys) const {
  Batch batch{records.size(), std::vector<ColumnPtr>(payload_column)};
  for (const Side side : join::both_sides) {
    Buffer<join::RowId> ids;
    for (Record& record : records) ids.push_back(row_on(side, record));
    Batch payload = rows_.payloads(side, ids);
    if (const ColumnPtr numbers =
            std::exchange(payload.columns[rows_.kept(side).slots().number()], nullptr)) {
      for (std::size_t i = 0; i < records.size(); ++i)
        records[i].sequence = numbers->values<std::uint64_t>()[i];
    }
    std::ranges::move(payload.columns, std::back_inserter(batch.columns));
  }
  for (Record& record : records) {
    if (record.side == left && (record.flags & Record::may_overtake) != 0) record.sequence |= overtaking_bit;
    // An answer needs no key any more, and with one of its own it may go to any part.
    if (record.kind == Record::Kind::answer) record.key = record.sequence;
  }
  keys.spell(word_column(records, &Record::key), batch.columns);
  primary_keys.spell(word_column(records, &Record::primary_key),
                     std::span(batch.columns).subspan(primary_key_column));
  batch.columns[tag_column] = word_column(records, tag_of);
  batch.columns[time_column] = word_column(records, &Record::time);
  batch.columns[window_column] = word_column(records, &Record::window);
  batch.columns[sequence_column] = word_column(records, &Record::sequence);
  return batch;
}

std::vector<Record> JoinRecords::load(const Batch& batch, ParallelFor parallel_for) {
  const std::size_t left_slots = rows_.payload_slots(left);
  ByteReader::require(batch.columns.size() == payload_column + left_slots + rows_.payload_slots(right));
  KeyWords keys = keys_.from_spelling(batch.columns);
  keys_.number(keys, parallel_for);
  KeyWords primary_keys = primary_keys_.from_spelling(std::span(batch.columns).subspan(primary_key_column));
  primary_keys_.number(primary_keys, parallel_for);

  const std::span tags = saved_words<std::uint64_t>(batch, tag_column);
  const std::span times = saved_words<Time>(batch, time_column);
  const std::span windows = saved_words<std::int64_t>(batch, window_column);
  const std::span sequences = saved_words<std::uint64_t>(batch, sequence_column);
  std::vector<Record> records(batch.rows);
  std::uint64_t all_tags = 0;
  for (std::size_t i = 0; i < batch.rows; ++i) {
    Record& record = records[i] = record_of(tags[i]);
    record.key = keys.words[i];
    record.primary_key = primary_keys.words[i];
    record.time = times[i];
    record.window = windows[i];
    record.sequence = sequences[i];
    all_tags |= tags[i];
  }
  for (const Side side : join::both_sides) {
    const std::uint64_t has_payload = std::uint64_t{1} << (payload_shift + side);
    if ((all_tags & has_payload) == 0) continue;
    Batch payload =
        saved_columns(batch, payload_column + (side == left ? 0 : left_slots), rows_.payload_slots(side));
    if (side == left && has_numbers_)
      payload.columns[rows_.kept(left).slots().number()] = batch.columns[sequence_column];
    const Buffer<join::RowId> ids = rows_.keep_payloads(side, std::move(payload));
    for (std::size_t i = 0; i < batch.rows; ++i) {
      if ((tags[i] & has_payload) != 0) row_on(side, records[i]) = ids[i];
    }
  }
  for (const Record& record : records) join::require_possible(rules_, record);
  return records;
}

}  // namespace tenon::run
