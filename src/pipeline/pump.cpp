#include "pipeline/pump.h"

#include "base/sleep.h"

namespace tenon::detail {

Pump::Pump(const Node& source, std::unique_ptr<Generator> generator, Inbox& inbox)
    : source_(source), generator_(std::move(generator)), inbox_(inbox), items_(*source.type) {}

// One item at a time, since the next may be long in coming.
void Pump::start_thread() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (!pump(1, stop) && (has_ended_ || !inbox_.wait_until_failure_is_handled())) return;
    }
  });
}

void Pump::stop_thread() { thread_ = {}; }

void Pump::fill() {
  if (thread_.joinable() || inbox_.event() || inbox_.room() == 0) return;
  pump(std::min(inbox_.room(), chunk_items), source_.context.stop);
}

bool Pump::generate(const std::stop_token& stop) {
  for (unsigned retry = 0;; ++retry) {
    try {
      return generator_->next(items_.end(), stop);
    } catch (...) {
      if (retry == source_.policy.retries ||
          (source_.context.may_block && !sleep_unless_stopped(Duration(source_.backoff(retry)), stop))) {
        generator_->skip();
        throw;
      }
    }
    ++retries_;
  }
}

bool Pump::pump(std::size_t count, const std::stop_token& stop) {
  std::exception_ptr failure;
  const auto catching = [&failure](auto action) {
    try {
      action();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  catching([&] {
    while (items_.size() < count && !has_ended_) {
      has_ended_ = !generate(stop);
      if (!has_ended_) items_.grow(1);
    }
  });
  catching([&] {
    if (items_.size() > 0)
      has_ended_ |= inbox_.push(items_.items(), items_.size(), true) == PushResult::closed;
  });
  items_.clear();
  if (failure) {
    inbox_.report_failure(failure);
  } else if (has_ended_ && !stop.stop_requested()) {
    // One that gives up because it was asked to has not come to its end.
    inbox_.close();
  }
  return !failure && !has_ended_;
}

}  // namespace tenon::detail
