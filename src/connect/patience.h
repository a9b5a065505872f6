#pragma once

#include <chrono>

namespace tenon::connect {

/// Keeps the time that is spent waiting for something optional to an eighth of all. Once that is overdrawn it
/// allows nothing until it is made up, so that a slow device is left alone for a good while, and not tried at
/// every step.
class Patience {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Patience(Clock::time_point now) : made_up_at_(now), rests_until_(now) {}

  bool allows(Clock::time_point now) const { return now >= rests_until_; }

  void spend(Clock::time_point from, Clock::time_point until) {
    made_up_at_ += (until - from) * parts;
    if (!allows(until) || made_up_at_ > until + (overdraft * parts)) rests_until_ = made_up_at_;
  }

 private:
  static constexpr int parts = 8;
  static constexpr std::chrono::milliseconds overdraft{50};

  Clock::time_point made_up_at_;
  Clock::time_point rests_until_;
};

}  // namespace tenon::connect
