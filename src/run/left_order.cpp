#include "run/left_order.h"

#include <numeric>

#include "data/gather.h"
#include "run/saved_rows.h"

namespace tenon::run {

void LeftOrder::number(Batch& left_rows) {
  auto numbers = make_column(Type::integer());
  auto* first = numbers->resize<std::uint64_t>(left_rows.rows);
  std::iota(first, first + left_rows.rows, next_number_);
  next_number_ += left_rows.rows;
  left_rows.columns[Slots::of(left_rows).number()] = std::move(numbers);
}

void LeftOrder::begin_part(Outlet& outlet) {
  outlet_ = &outlet;
  runs_.end_run();
}

std::optional<std::vector<Watermark>> LeftOrder::release(std::optional<std::uint64_t> first_waiting,
                                                         std::vector<Watermark> reached, Outlet& outlet) {
  const std::uint64_t first_held = first_waiting.value_or(~std::uint64_t{0});
  runs_.end_run();
  if (held_) runs_.add_run(std::exchange(held_, nullptr));
  held_results_ = 0;
  runs_.merge([&](const Batch& results) {
    const auto* numbers = results.columns[slots_.number()]->values<std::uint64_t>();
    std::array<Buffer<std::uint32_t>, 2> going_and_held;
    for (std::uint32_t row = 0; row < results.rows; ++row)
      going_and_held[numbers[row] >= first_held && numbers[row] < overtaking_bit ? 1 : 0].push_back(row);
    const auto& [going, held] = going_and_held;
    if (!going.empty()) outlet.emit([rows = held.empty() ? results : take(results, going)] { return rows; });
    if (held.empty()) return true;
    if (!held_) held_ = storage_.shelf.new_tape();
    const Batch rows = take(results, held);
    held_results_ += rows.rows - count_deletes(rows);
    write_rows(*held_, rows);
    return true;
  });

  promises_.push_back({next_number_, std::move(reached)});
  std::optional<std::vector<Watermark>> passing;
  for (; !promises_.empty() && (!held_ || promises_.front().end <= first_held); promises_.pop_front())
    passing = std::move(promises_.front().watermarks);
  return passing;
}

void LeftOrder::save(state::Draft& draft) const {
  draft.put(next_number_, held_results_);
  draft.tape(held_);
}

void LeftOrder::load(ByteReader& in, state::CheckpointFolder& folder, const Context& context) {
  in.into(next_number_, held_results_);
  held_ = folder.tape(in);
  if (!held_) return;
  state::Tape::Reader frames = held_->read();
  while (const std::optional<TapeEntry> entry = read_entry(frames)) {
    require_rows(entry->batch, context.node.schema, context.needs);
    ByteReader::require(!saved_words<std::uint64_t>(entry->batch, slots_.number()).empty());
  }
}

}  // namespace tenon::run
