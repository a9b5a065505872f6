#include "run/held_watermarks.h"

#include <algorithm>

#include "run/state_tape.h"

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

void HeldWatermarks::save(ByteWriter& out) const {
  out.count(columns_.size());
  for (const std::size_t column : columns_) out.count(column);
  out.put(is_timed_, latest_.has_value(), latest_.value_or(0));
  save_watermarks(input_, out);
  out.count(steps_.size());
  for (const Step& step : steps_) {
    out.put(step.latest);
    save_watermarks(step.before, out);
  }
}

void HeldWatermarks::load(ByteReader& in) {
  std::vector<std::size_t> columns(in.count());
  for (std::size_t& column : columns) in.into(column);
  // A changed query may want the watermark of a column that the saved one had no use for.
  const auto load_own = [&] {
    const std::vector<Watermark> saved = load_watermarks(in);
    ByteReader::require(saved.size() == columns.size());
    std::vector<Watermark> own(columns_.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto at = std::ranges::find(columns_, columns[i]); at != columns_.end())
        own[static_cast<std::size_t>(at - columns_.begin())] = saved[i];
    }
    return own;
  };
  is_timed_ |= in.get<bool>();
  const bool has_latest = in.get<bool>();
  if (const auto latest = in.get<Time>(); has_latest) latest_ = std::max(latest_.value_or(latest), latest);
  input_ = load_own();
  for (std::size_t left = in.count(); left > 0; --left) steps_.push_back({in.get<Time>(), load_own()});
  if (!std::exchange(has_loaded_, true) || steps_.empty()) return;
  for (; steps_.size() > 1; steps_.pop_back()) {
    Step& first = steps_.front();
    first.latest = std::max(first.latest, steps_.back().latest);
    std::ranges::transform(first.before, steps_.back().before, first.before.begin(), earlier);
  }
}

}  // namespace tenon::run
