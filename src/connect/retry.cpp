#include "connect/retry.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/names.h"

namespace tenon::connect {
namespace {

constexpr std::chrono::seconds between_reminders(30);

double seconds_of(std::chrono::nanoseconds span) { return std::chrono::duration<double>(span).count(); }

}  // namespace

std::chrono::nanoseconds Backoff::next() {
  const std::chrono::nanoseconds whole = std::exchange(next_, std::min(2 * next_, longest_));
  const auto quarter = static_cast<std::uint64_t>(whole.count() / 4);
  return whole - std::chrono::nanoseconds(random_seed() % (quarter + 1));
}

void Outage::failed(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (since_ && now - told_at_ < between_reminders) return;
  const std::string how_long = since_ ? fmt::format(", as for {:.0f} s", seconds_of(now - *since_)) : "";
  since_ = since_.value_or(now);
  told_at_ = now;
  surroundings_.note_reachable(server_, false);
  surroundings_.warn(
      fmt::format("{} is out of reach{}: {}. Trying again.", server_, how_long, printable(cause, 400)));
}

void Outage::succeeded() {
  const std::lock_guard lock(mutex_);
  const std::optional<Clock::time_point> since = std::exchange(since_, std::nullopt);
  if (!since) return;
  surroundings_.note_reachable(server_, true);
  surroundings_.warn(fmt::format("{} is back, after {:.1f} s.", server_, seconds_of(Clock::now() - *since)));
}

bool Outage::is_on() const {
  const std::lock_guard lock(mutex_);
  return since_.has_value();
}

}  // namespace tenon::connect
