#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "connect/connector.h"

namespace tenon::connect {

/// Waits that double up to a limit, each shortened by a random part so that clients do not return in step.
class Backoff {
 public:
  explicit Backoff(std::chrono::nanoseconds first = std::chrono::milliseconds(100),
                   std::chrono::nanoseconds longest = std::chrono::seconds(5))
      : first_(first), longest_(longest), next_(first) {}

  std::chrono::nanoseconds next();
  void reset() { next_ = first_; }

 private:
  std::chrono::nanoseconds first_;
  std::chrono::nanoseconds longest_;
  std::chrono::nanoseconds next_;
};

/// Tells the user that a server has gone, again now and then while it stays away, and that it is back. Any
/// thread.
class Outage {
 public:
  /// `server` starts a sentence, as in `PostgreSQL (for "customers")`.
  Outage(std::string server, Surroundings surroundings)
      : server_(std::move(server)), surroundings_(std::move(surroundings)) {}

  void failed(const std::string& cause);
  /// Cheap enough to call after every request.
  void succeeded();
  bool is_on() const;

 private:
  using Clock = std::chrono::steady_clock;

  const std::string server_;
  const Surroundings surroundings_;
  mutable std::mutex mutex_;
  std::optional<Clock::time_point> since_;
  Clock::time_point told_at_;
};

}  // namespace tenon::connect
