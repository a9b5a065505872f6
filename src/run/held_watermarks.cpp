#include "run/held_watermarks.h"

#include <algorithm>

namespace tenon::run {

HeldWatermarks::HeldWatermarks(const EventTime& time, const Needs& passed) : time_(time) {
  for (std::size_t column = 0; column < passed.slots().width; ++column) {
    if (passed.has(passed.slots().stamp(column))) columns_.push_back(column);
  }
  input_.resize(columns_.size());
  output_.resize(columns_.size());
}

void HeldWatermarks::note(const KeyedRows& rows) {
  if (columns_.empty() || rows.batch.rows == 0) return;
  is_timed_ = rows.times != nullptr;
  const Time latest =
      rows.times ? std::ranges::max(std::span(rows.times->values<Time>(), rows.batch.rows)) : 0;
  latest_ = std::max(latest_.value_or(latest), latest);
}

void HeldWatermarks::pass(const Progress& input, Time kernel_watermark, Progress& output, std::size_t first) {
  constexpr std::size_t most_steps = 4096;
  if (latest_ && !is_timed_) latest_ = input.now_ns;
  if (const std::optional<Time> latest = std::exchange(latest_, std::nullopt)) {
    if (steps_.empty() || (*latest > steps_.back().latest && steps_.size() < most_steps)) {
      steps_.push_back({*latest, input_});
    }
    steps_.back().latest = std::max(steps_.back().latest, *latest);
  }
  while (!steps_.empty() && steps_.front().latest < kernel_watermark) steps_.pop_front();

  for (std::size_t i = 0; i < columns_.size(); ++i) {
    input_[i] = input.watermark(columns_[i]);
    const Watermark held = time_.column() == columns_[i]
                               ? time_.to_column({kernel_watermark, input_[i].mover})
                           : steps_.empty() ? input_[i]
                                            : steps_.front().before[i];
    output.watermarks[first + columns_[i]] = output_[i] = later(output_[i], held);
  }
}

}  // namespace tenon::run
