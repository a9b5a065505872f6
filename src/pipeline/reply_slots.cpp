#include "pipeline/reply_slots.h"

#include "tenon/error.h"

namespace tenon::detail {

ReplySlots::ReplySlots(std::shared_ptr<Hub> hub, const ItemType& value_type, std::size_t slots)
    : hub_(std::move(hub)), value_type_(value_type), values_(value_type, slots), slots_(slots) {
  answered_.reserve(slots);
  collecting_.reserve(slots);
}

ReplySlots::~ReplySlots() {
  for (std::uint32_t slot = 0; slot < slots_.size(); ++slot) {
    void* const value = values_[slot];
    if (slots_[slot].has_value) destroy(value_type_, &value, 1);
  }
}

bool ReplySlots::is_open(Ticket ticket) const {
  const Slot& slot = slots_[ticket.question];
  return !hub_->is_over && slot.attempt == ticket.attempt && !slot.is_answered;
}

void ReplySlots::answer(Ticket ticket, void* value, std::exception_ptr error) {
  const Hub::Lock lock = hub_->lock();
  if (!is_open(ticket)) return;
  Slot& slot = slots_[ticket.question];
  if (value != nullptr) {
    void* const room = values_[ticket.question];
    value_type_.move(&value, &room, 1);
    slot.has_value = true;
  }
  slot.error = std::move(error);
  slot.is_answered = true;
  answered_.push_back(ticket.question);
  hub_->announce();
}

void ReplySlots::abandon(Ticket ticket) noexcept {
  answer(ticket, nullptr, std::make_exception_ptr(Error("the Reply was destroyed with no answer")));
}

std::stop_token ReplySlots::stop_token(Ticket ticket) {
  const Hub::Lock lock = hub_->lock();
  if (!is_open(ticket)) {
    const std::stop_source stopped;
    stopped.request_stop();
    return stopped.get_token();
  }
  std::optional<std::stop_source>& stop = slots_[ticket.question].stop;
  return (stop ? *stop : stop.emplace()).get_token();
}

// No one writes to a slot that is answered, so it is read without the lock.
bool ReplySlots::collect(FunctionRef<void(std::uint32_t slot, const Answer&)> take) {
  collecting_.clear();
  {
    const Hub::Lock lock = hub_->lock();
    collecting_.swap(answered_);
  }
  for (const std::uint32_t slot : collecting_) {
    take(slot, {slots_[slot].has_value ? values_[slot] : nullptr, slots_[slot].error});
    end_attempt(slot);
  }
  return !collecting_.empty();
}

std::optional<std::stop_source> ReplySlots::end_attempt(std::uint32_t slot) {
  Slot ended;
  {
    const Hub::Lock lock = hub_->lock();
    ended = std::exchange(slots_[slot], {.attempt = slots_[slot].attempt + 1});
    if (ended.is_answered) std::erase(answered_, slot);
  }
  void* const value = values_[slot];
  if (ended.has_value) destroy(value_type_, &value, 1);
  return std::move(ended.stop);
}

// A user's stop callback may answer, so it must not run under the lock.
void ReplySlots::cancel(std::uint32_t slot) {
  if (const std::optional<std::stop_source> stop = end_attempt(slot)) stop->request_stop();
}

}  // namespace tenon::detail
