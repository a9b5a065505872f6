#include "pipeline/watermarks.h"

#include <algorithm>

#include "pipeline/saving.h"

namespace tenon::detail {
namespace {

/// How late a time-out may be noticed.
constexpr Time tick_ns = 10 * ns_per_ms;

}  // namespace

Progress Watermarks::advance() {
  Progress combined{.is_caught_up = true};
  std::optional<Time> active;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Progress& input = node_.inputs[i]->progress;
    inputs_[i] = std::max(inputs_[i], input.watermark);
    combined.is_caught_up &= input.is_caught_up;
    combined.follows_clock |= input.follows_clock;
    combined.idle_since = std::max(combined.idle_since, input.idle_since);
    if (!input.idle_since && !input.has_ended()) active = std::min(active.value_or(end_of_time), inputs_[i]);
  }
  if (combined.idle_since) carry_idle_inputs(active);
  if (active) {
    combined.idle_since.reset();
    idle_rule_.wake();
    active_at_ = node_.context.now;
  }
  follows_clock_ = combined.follows_clock;
  combined.watermark = least_ = std::ranges::min(inputs_);
  return combined;
}

void Watermarks::carry_idle_inputs(std::optional<Time> active) {
  Time furthest = start_of_time;
  Time since = active_at_;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::optional<Time> idle_since = node_.inputs[i]->progress.idle_since;
    if (!idle_since) continue;
    furthest = std::max(furthest, inputs_[i]);
    since = std::max(since, *idle_since);
  }
  const auto start = furthest == start_of_time ? std::nullopt : std::optional<Int128>(furthest);
  const std::optional<Int128> carried = idle_rule_.carried_to(active, start, since, node_.context.now);
  if (!carried) return;
  const Time least = active ? *active : std::max(furthest, saturate(*carried));
  for (Time& watermark : inputs_) watermark = std::max(watermark, least);
}

Time Watermarks::next_tick() const {
  return follows_clock_ ? shifted(node_.context.now, tick_ns) : end_of_time;
}

// The time of the last step is left out, so that a node that has only advanced has not changed.
void Watermarks::save(ByteWriter& out) const {
  for (const Time watermark : inputs_) out.put(watermark);
  out.put(follows_clock_);
  put_optional(out, active_at_ == node_.context.now ? std::nullopt : std::optional(active_at_));
  put_optional(out, idle_rule_.lag);
}

// Between runs, no one has looked whether the inputs are idle, so W has stood still.
void Watermarks::restore(Restoring& in) {
  for (Time& watermark : inputs_) in.state.into(watermark);
  least_ = std::ranges::min(inputs_);
  in.state.into(follows_clock_);
  active_at_ = in.after_pause(get_optional<Time>(in.state)).value_or(node_.context.now);
  idle_rule_.lag = get_optional<Int128>(in.state);
  if (idle_rule_.lag) *idle_rule_.lag += in.pause;
}

Chunk Watermarks::stamp(std::size_t input, const Chunk& chunk) {
  Time others = end_of_time;
  for (std::size_t i = 0; chunk.is_live && i < inputs_.size(); ++i) {
    if (i != input && !node_.inputs[i]->progress.idle_since) others = std::min(others, inputs_[i]);
  }
  return clamp(chunk, node_.inputs[input]->is_live ? least_ : start_of_time, others);
}

Chunk Watermarks::clamp(const Chunk& chunk, Time floor, Time ceiling) {
  if (chunk.times == nullptr) return chunk;
  const auto is_behind = [floor](Time time) { return time < floor; };
  if (chunk.stamps == nullptr &&
      (floor == start_of_time || std::none_of(chunk.times, chunk.times + chunk.size, is_behind)))
    return chunk;
  for (std::size_t i = 0; i < chunk.size; ++i)
    stamps_[i] = std::max(std::min(chunk.stamp(i), ceiling), floor);
  Chunk stamped = chunk;
  stamped.stamps = stamps_.data();
  return stamped;
}

}  // namespace tenon::detail
