#include "run/rows.h"

#include <algorithm>

#include "data/gather.h"

namespace tenon::run {

std::shared_ptr<Column> make_stamps() {
  static const Type type = Type::row({{"time", Type::integer()}, {"mover", Type::integer()}});
  return make_column(type);
}

void append_stamp(Column& stamps, Watermark stamp) {
  stamps.children[0]->append_value(stamp.time);
  stamps.children[1]->append_value(stamp.mover);
  stamps.finish_nested();
}

Watermark stamp_at(const Column* stamps, std::size_t row) {
  if (stamps == nullptr || stamps->is_null(row)) return {};
  return {stamps->children[0]->values<Time>()[row], stamps->children[1]->values<Origin>()[row]};
}

void Needs::add(const Needs& more) {
  for (std::size_t slot = 0; slot < needed_.size(); ++slot) {
    if (more.has(slot)) add(slot);
  }
}

void Needs::add(const expr::ExprPtr& expression) {
  if (!expression) return;
  expr::for_each_column(*expression, [this](std::size_t column) { add(column); });
  if (expr::can_fail(*expression)) add_origin();
}

void Needs::add_origin() {
  add(slots_.origin());
  add(slots_.record());
}

void Needs::add_passed(const Needs& later, std::size_t first) {
  for (std::size_t column = 0; column < slots_.width; ++column) {
    if (later.has(first + column)) add(column);
    if (later.has(later.slots().stamp(first + column))) add(slots_.stamp(column));
  }
}

void Needs::add_per_row(const Needs& later) {
  for (std::size_t i = 0; i < Slots::per_row; ++i) {
    if (later.has(later.slots().origin() + i)) add(slots_.origin() + i);
  }
}

std::vector<std::size_t> Needs::list() const {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < needed_.size(); ++slot) {
    if (needed_[slot]) slots.push_back(slot);
  }
  return slots;
}

void Needs::prune(Batch& batch) const {
  for (std::size_t slot = 0; slot < needed_.size(); ++slot) {
    if (!needed_[slot]) batch.columns[slot].reset();
  }
}

void pass_columns(const Batch& from, Batch& to, std::size_t first) {
  const Slots slots = Slots::of(from);
  for (std::size_t column = 0; column < slots.width; ++column) {
    to.columns[first + column] = from.columns[column];
    to.columns[Slots::of(to).stamp(first + column)] = from.columns[slots.stamp(column)];
  }
}

void pass_per_row(const Batch& from, Batch& to) {
  for (std::size_t i = 0; i < Slots::per_row; ++i) {
    to.columns[Slots::of(to).origin() + i] = from.columns[Slots::of(from).origin() + i];
  }
}

std::size_t count_deletes(const Batch& batch) {
  const ColumnPtr& deletes = batch.columns[Slots::of(batch).deletes()];
  return deletes ? true_rows(*deletes).size() : 0;
}

void make_deletes(Batch& batch, FunctionRef<bool(std::size_t row)> applies) {
  ColumnPtr& deletes = batch.columns[Slots::of(batch).deletes()];
  auto all = make_column(Type::boolean());
  auto* out = all->resize<std::uint8_t>(batch.rows);
  for (std::size_t row = 0; row < batch.rows; ++row)
    out[row] = (deletes && deletes->values<std::uint8_t>()[row] != 0) || applies(row) ? 1 : 0;
  deletes = std::move(all);
}

void drop_deletes(Batch& batch) {
  const ColumnPtr deletes = std::exchange(batch.columns[Slots::of(batch).deletes()], nullptr);
  if (!deletes) return;
  Buffer<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < batch.rows; ++row) {
    if (deletes->values<std::uint8_t>()[row] == 0) rows.push_back(row);
  }
  if (rows.size() < batch.rows) batch = take(batch, rows);
}

Progress combined(std::span<const Progress> inputs, std::size_t width) {
  return {.watermarks = std::vector<Watermark>(width),
          .caught_up = std::ranges::all_of(inputs, &Progress::caught_up),
          .ended = std::ranges::all_of(inputs, &Progress::ended),
          .is_live = std::ranges::any_of(inputs, &Progress::is_live),
          .now_ns = std::ranges::max_element(inputs, {}, &Progress::now_ns)->now_ns,
          .is_last = std::ranges::any_of(inputs, &Progress::is_last),
          .settles = std::ranges::any_of(inputs, &Progress::settles)};
}

}  // namespace tenon::run
