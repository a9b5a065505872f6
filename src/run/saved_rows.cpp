#include "run/saved_rows.h"

#include "data/saved_values.h"

namespace tenon::run {
namespace {

void require_alike(const Batch& rows, std::vector<ColumnPtr>& seen) {
  if (seen.empty()) seen = rows.columns;
  ByteReader::require(rows.columns.size() == seen.size());
  for (std::size_t slot = 0; slot < seen.size(); ++slot) {
    const ColumnPtr& column = rows.columns[slot];
    if (!seen[slot]) seen[slot] = column;
    ByteReader::require(!column || have_same_layout(column->type, seen[slot]->type));
  }
}

}  // namespace

void require_clock(std::int64_t now_ns) { ByteReader::require(now_ns >= 0 && now_ns < end_of_time / 2); }

void require_stamps(const Column* stamps) {
  if (stamps != nullptr) require_values_of(make_stamps()->type, stamps);
}

void require_rows(const Batch& rows, const Schema& schema, const Needs& needs,
                  FunctionRef<bool(std::size_t column)> is_made_later) {
  const Slots& slots = needs.slots();
  ByteReader::require(rows.columns.size() == slots.count());
  for (std::size_t column = 0; column < slots.width; ++column) {
    const Column* values = rows.columns[column].get();
    if (needs.has(column) && (values != nullptr || !is_made_later(column)))
      require_values_of(schema[column].type, values);
    require_stamps(rows.columns[slots.stamp(column)].get());
  }
  for (const std::size_t slot : {slots.origin(), slots.turn(), slots.number()}) {
    if (rows.columns[slot]) saved_words<std::uint64_t>(rows, slot);
  }
  if (rows.columns[slots.record()]) saved_texts(rows, slots.record());
  if (const ColumnPtr& deletes = rows.columns[slots.deletes()])
    require_values_of(Type::boolean(), deletes.get());
}

void TapeCheck::require(const TapeEntry& entry) {
  using enum TapeEntry::Kind;
  has_left_state_ |= !entry.is_state();
  ByteReader::require(std::exchange(has_had_head_, true) == (entry.kind != head) &&
                      entry.is_state() != has_left_state_);
  if (entry.kind == rows) {
    require_alike(entry.batch, seen_[0]);
  } else if (entry.kind == input) {
    ByteReader::require(entry.input < needs_.size());
    require_rows(entry.batch, context_.input_schema(entry.input), needs_[entry.input]);
    require_alike(entry.batch, seen_[entry.input + 1]);
  } else if (entry.kind == step) {
    ByteReader::require(entry.progress.size() == needs_.size());
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      ByteReader::require(entry.progress[i].watermarks.size() == needs_[i].slots().width);
      require_clock(entry.progress[i].now_ns);
    }
  }
}

void TapeCheck::require_all(state::Tape& tape) {
  state::Tape::Reader frames = tape.read();
  while (const std::optional<TapeEntry> entry = read_entry(frames)) require(*entry);
  ByteReader::require(has_had_head_);
}

}  // namespace tenon::run
