#include "run/unmatched_log.h"

#include <algorithm>

namespace tenon::run {

UnmatchedLog::UnmatchedLog(const Context& context, std::size_t join, std::size_t logged_sides)
    : context_(context), join_(join), sides_(logged_sides), logged_(logged_sides) {}

void UnmatchedLog::decided(const join::Decision& decision) {
  if (decision.reason == join::Reason::matched || decision.side >= sides_.size()) return;
  const std::lock_guard lock(mutex_);
  if (logged_[decision.side]++ >= context_.problems.most_unmatched()) return;
  sides_[decision.side].rows.push_back(decision.row);
  sides_[decision.side].reasons.push_back(decision.reason);
}

void UnmatchedLog::write(std::span<const join::InputState> inputs, Fetch fetch) {
  if (std::ranges::all_of(sides_, [](const Side& side) { return side.rows.empty(); })) return;
  const std::span<const plan::JoinSide> sides = plan::join_sides(context_.node);
  UnmatchedRow decision{.join = join_};
  for (std::size_t side = 0; side < inputs.size(); ++side) {
    const expr::ExprPtr& time = sides[side].time;
    if (!time) continue;
    const Time watermark = inputs[side].watermark;
    std::optional<std::string> text;
    if (watermark != start_of_time)
      text = watermark == end_of_time ? "ended" : time_text(time->type, watermark);
    decision.watermarks.emplace_back(sides[side].name, std::move(text));
  }
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    const Side own = std::exchange(sides_[side], {});
    if (own.rows.empty()) continue;
    const Batch rows = fetch(side, own.rows);
    const ColumnPtr& deletes = rows.columns[Slots::of(rows).deletes()];
    decision.side = sides[side].name;
    for (std::size_t row = 0; row < rows.rows; ++row) {
      if (!deletes || deletes->values<std::uint8_t>()[row] == 0)
        context_.problems.unmatched(rows, row, own.reasons[row], decision);
    }
  }
}

}  // namespace tenon::run
