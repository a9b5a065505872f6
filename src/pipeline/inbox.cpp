#include "pipeline/inbox.h"

#include <fmt/core.h>

#include <bit>

#include "base/names.h"
#include "tenon/error.h"

namespace tenon::detail {

Inbox::Inbox(std::shared_ptr<Hub> hub, const ItemType& type, std::size_t capacity, std::string source)
    : hub_(std::move(hub)),
      type_(type),
      capacity_(capacity),
      source_(std::move(source)),
      arrivals_(std::bit_ceil(capacity)),
      items_(type, arrivals_.size()) {}

Inbox::~Inbox() {
  for (; next_ < end_; ++next_) {
    void* const unread = item(0);
    destroy(type_, &unread, 1);
  }
}

PushResult Inbox::push(Items items, std::size_t count, bool may_wait) {
  Hub::Lock lock = hub_->lock();
  while (true) {
    if (hub_->is_over || event_) return PushResult::closed;
    if (end_ + count - first_ <= capacity_) break;
    if (!may_wait) return PushResult::full;
    if (hub_->runner == std::this_thread::get_id()) {
      throw Error(
          fmt::format("source \"{}\" is full, and this thread would wait for itself to read it; use "
                      "try_push, or raise its capacity from {}",
                      printable(source_), capacity_));
    }
    changed_.wait(lock);
  }
  const Time time = notes_times_ ? hub_->now() : start_of_time;
  for (std::size_t i = 0; i < count; ++i) {
    void* const room = items_[index(end_)];
    type_.move(items + i, &room, 1);
    arrivals_[index(end_++)] = {hub_->arrivals++, time};
  }
  hub_->announce();
  return PushResult::accepted;
}

void Inbox::close() { report_failure(nullptr); }

void Inbox::report_failure(std::exception_ptr failure) {
  const Hub::Lock lock = hub_->lock();
  if (event_) return;
  event_ = {hub_->arrivals++, std::move(failure)};
  changed_.notify_all();
  hub_->announce();
}

bool Inbox::wait_until_failure_is_handled() {
  Hub::Lock lock = hub_->lock();
  changed_.wait(lock, [this] { return hub_->is_over || !event_; });
  return !hub_->is_over;
}

void Inbox::look() {
  if (std::exchange(first_, next_) != next_) changed_.notify_all();
  seen_end_ = end_;
  seen_event_ = event_;
}

void Inbox::wake_writers() { changed_.notify_all(); }

void Inbox::pop(Items items, std::size_t count) {
  destroy(type_, items, count);
  next_ += count;
}

void Inbox::clear_failure() {
  const Hub::Lock lock = hub_->lock();
  event_.reset();
  seen_event_.reset();
  changed_.notify_all();
}

}  // namespace tenon::detail
