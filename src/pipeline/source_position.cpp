// How a source saves where it stands, and gets there again.

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/saving.h"
#include "pipeline/source.h"

namespace tenon::detail {

bool Source::replays() const { return spec_.options.replays.value_or(true); }

// To guess would lose items, or repeat them.
void Source::describe(Traits& traits) const {
  refuse_unless(
      spec_.options.replays || elements_ || (pump_ && pump_->replays()),
      "say how it resumes from a checkpoint: set replays to true if it gives its items from the first "
      "again, or to false if it goes on from resume_position");
  traits.add("kind of time", {spec_.time != nullptr});
}

// A generator that replays will have the same retries again.
Node::Counters Source::counters() const {
  Counters own = Node::counters();
  if (pump_ && (has_ended_ || !replays())) own.retries += pump_->retries();
  return own;
}

void Source::save(ByteWriter& out) const {
  out.put(has_ended_, has_stored_items_, failures_, std::uint64_t{size_hint_}, stride, clock_.has_value());
  if (clock_) clock_->save(out);
}

void Source::restore(Restoring& in) {
  const std::size_t items_at_hand = elements_ ? stored_left_ : inbox_->waiting();
  in.state.into(has_ended_, has_stored_items_, failures_, size_hint_, stride);
  if (in.state.get<bool>()) {
    const EventClock::Saved saved = EventClock::read(in);
    if (clock_) clock_->restore(saved);
  }

  const std::uint64_t given_again = replays() ? received : 0;
  if (has_ended_ && items_at_hand > given_again) throw Misfit("it had ended, and now has further items");
  if (elements_ && items_at_hand < given_again)
    throw Misfit(fmt::format("it had given {} items, and now has only {}", received, items_at_hand));
  if (has_ended_) {
    if (inbox_) inbox_->close();
    return;
  }
  items_to_pass_ = given_again;
  failures_to_pass_ = replays() ? failures_ : 0;
  pass_over();
  has_stored_items_ |= !is_live || stored_left_ > 0;
}

bool Source::drop_replayed() {
  const std::uint64_t dropped =
      elements_ ? items_to_pass_ : std::min<std::uint64_t>(items_to_pass_, inbox_->waiting());
  for (std::uint64_t left = dropped; left > 0;) {
    const std::size_t count = std::min<std::uint64_t>(left, chunk_items);
    left -= count;
    if (elements_) {
      elements_->next(items_.data(), count);
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) items_[i] = inbox_->item(i);
    inbox_->pop(items_.data(), count);
  }
  items_to_pass_ -= dropped;
  stored_left_ -= std::min<std::uint64_t>(stored_left_, dropped);
  if (failures_to_pass_ == 0 || !pump_ || inbox_->waiting() > 0 || !inbox_->event() ||
      !inbox_->event()->failure)
    return dropped > 0;
  --failures_to_pass_;
  get_past_failure();
  return true;
}

}  // namespace tenon::detail
