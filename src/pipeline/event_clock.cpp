#include "pipeline/event_clock.h"

#include "base/limits.h"
#include "pipeline/saving.h"
#include "tenon/error.h"

namespace tenon::detail {

static_assert(no_time == start_of_time);

void fail_time_out_of_range() { throw Error("the item's time is not within the years 1678 to 2261"); }

void check(const Node& node, const TimeOptions& options) {
  const Duration zero = Duration::zero();
  node.refuse_unless(options.disorder.value_or(zero) >= zero, "its disorder is negative");
  node.refuse_unless(!options.idle_timeout || *options.idle_timeout > zero,
                     "its idle_timeout must be positive");
  node.refuse_unless(!options.max_jump || *options.max_jump > zero, "its max_jump must be positive");
}

EventClock::EventClock(Node& node, FunctionPtr time_of, const TimeOptions& options)
    : node_(node), time_of_(node, std::move(time_of), *node.type), idle_timeout_(options.idle_timeout) {
  const Duration disorder =
      options.disorder.value_or(node.is_endless ? Duration(limits::default_delay_ns) : any_order);
  if (disorder != any_order)
    clock_.emplace(disorder.count(),
                   options.max_jump ? std::optional(options.max_jump->count()) : std::nullopt);
  node.refuse_unless(clock_ || !options.max_jump, "max_jump guards a watermark, so it needs a disorder");
}

Chunk EventClock::assign(const Chunk& chunk) {
  waiting_since_.reset();
  Chunk timed = time_of_.apply(chunk);
  timed.times = time_of_.results().data<Time>();
  timed.stamps = nullptr;
  const auto nowhere = [](std::size_t /*item*/) { return Origin{0}; };
  if (!clock_ || clock_->observe_if_punctual({timed.times, timed.size}, nowhere)) return timed;
  for (std::size_t i = 0; i < timed.size; ++i) {
    stamps_[i] = clock_->watermark().time;
    if (timed.times[i] == no_time) {
      clock_->observe_null();
    } else {
      clock_->observe(timed.times[i], 0);
    }
  }
  timed.stamps = stamps_.data();
  return timed;
}

Time EventClock::deadline() const {
  if (!idle_timeout_ || !waiting_since_ || node_.progress.idle_since) return end_of_time;
  return shifted(*waiting_since_, idle_timeout_->count());
}

Progress EventClock::progress(bool is_caught_up, bool is_waiting) {
  Progress progress{clock_ ? clock_->watermark().time : start_of_time, is_caught_up};
  if (!is_waiting) waiting_since_.reset();
  if (is_waiting && !waiting_since_) waiting_since_ = node_.context.now;
  if (!idle_timeout_ || !waiting_since_) return progress;
  const Time idle_from = shifted(*waiting_since_, idle_timeout_->count());
  if (idle_from <= node_.context.now) progress.idle_since = idle_from;
  progress.follows_clock = progress.idle_since.has_value();
  return progress;
}

void EventClock::save(ByteWriter& out) const {
  const PartitionClock::Memory memory = clock_ ? clock_->memory() : PartitionClock::Memory();
  out.put(memory.greatest.time, memory.unconfirmed.time);
  put_optional(out, waiting_since_);
}

// A source may have a backlog after a pause, so that does not make it idle.
EventClock::Saved EventClock::read(Restoring& in) {
  return {{{in.state.get<Time>()}, {in.state.get<Time>()}}, in.after_pause(get_optional<Time>(in.state))};
}

void EventClock::restore(const Saved& saved) {
  waiting_since_ = saved.waiting_since;
  if (clock_) clock_->recall(saved.memory);
}

}  // namespace tenon::detail
