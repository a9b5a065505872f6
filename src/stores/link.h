#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/error.h"
#include "base/function_ref.h"
#include "connect/retry.h"

namespace tenon::stores {

/// A request to a store did not succeed. The message holds no secret.
class Failure : public Error {
 public:
  enum class Outlook : std::uint8_t {
    gone,     ///< The store is out of reach, and is waited for however long that takes.
    passing,  ///< Another attempt may succeed.
    final,
  };

  Failure(Outlook its_outlook, const std::string& message, std::chrono::nanoseconds pause = {})
      : Error(message), outlook(its_outlook), least_pause(pause) {}

  static Failure timed_out(std::chrono::nanoseconds limit);
  static Failure interrupted() { return {Outlook::final, "the run was interrupted"}; }

  Outlook outlook;
  /// How long the store has asked to be left alone.
  std::chrono::nanoseconds least_pause;
};

struct Retries {
  std::uint64_t count = 3;
  std::chrono::nanoseconds first_pause = std::chrono::milliseconds(100);
};

/// Makes attempts until one succeeds. Throws the Failure that is final or the last, or that it was stopped.
void persist(const Retries& retries, connect::Outage& outage, const std::stop_token& stop,
             FunctionRef<void()> attempt);

/// Keeps a write to a closed socket from ending the process. For a thread that only talks to stores.
void ignore_broken_pipes();

/// A connection that is made when it is needed, and made anew after any failure. One thread at a time.
template <class Connection>
class Link {
 public:
  /// The connection's waits end, with a Failure, when the token is stopped.
  using Connect = std::function<std::unique_ptr<Connection>(const std::stop_token&)>;

  /// The outage outlives it.
  Link(Connect connect, Retries retries, connect::Outage& outage, std::stop_token stop)
      : connect_(std::move(connect)), retries_(retries), outage_(outage), stop_(std::move(stop)) {}

  /// As `persist`.
  void run(FunctionRef<void(Connection&)> request) {
    persist(retries_, outage_, stop_, [&] {
      std::unique_ptr<Connection> connection = kept_ ? std::move(kept_) : connect_(stop_);
      request(*connection);
      kept_ = std::move(connection);
    });
  }

 private:
  Connect connect_;
  Retries retries_;
  connect::Outage& outage_;
  std::stop_token stop_;
  std::unique_ptr<Connection> kept_;
};

}  // namespace tenon::stores
