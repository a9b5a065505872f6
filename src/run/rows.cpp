#include "run/rows.h"

#include <algorithm>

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

void Needs::prune(Batch& batch) const {
  for (std::size_t slot = 0; slot < needed_.size(); ++slot) {
    if (!needed_[slot]) batch.columns[slot].reset();
  }
}

Progress combined(std::span<const Progress> inputs, std::size_t width) {
  return {std::vector<Watermark>(width), std::ranges::all_of(inputs, &Progress::caught_up),
          std::ranges::all_of(inputs, &Progress::ended)};
}

}  // namespace tenon::run
