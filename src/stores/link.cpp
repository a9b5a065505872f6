#include "stores/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/sleep.h"
#include "base/time.h"

namespace tenon::stores {

Failure Failure::timed_out(std::chrono::nanoseconds limit) {
  return {Outlook::passing, "it timed out after " + span_text(limit.count())};
}

void persist(const Retries& retries, connect::Outage& outage, const std::stop_token& stop,
             FunctionRef<void()> attempt) {
  connect::Backoff while_gone;
  connect::Backoff while_failing(
      retries.first_pause, std::max<std::chrono::nanoseconds>(retries.first_pause, std::chrono::seconds(5)));
  bool was_gone = false;
  for (std::uint64_t failures = 0;;) {
    std::chrono::nanoseconds pause{};
    try {
      attempt();
      return outage.succeeded();
    } catch (const Failure& failure) {
      if (stop.stop_requested()) throw Failure::interrupted();
      // A refusal is an answer.
      if (failure.outlook == Failure::Outlook::final) outage.succeeded();
      if (failure.outlook == Failure::Outlook::gone) {
        // Servers close idle connections, which is no news if a new one works.
        if (!std::exchange(was_gone, true)) continue;
        outage.failed(failure.what());
        pause = while_gone.next();
      } else if (failure.outlook == Failure::Outlook::passing && failures++ < retries.count) {
        pause = std::max(failure.least_pause, while_failing.next());
      } else if (failures > 1) {
        throw Failure(Failure::Outlook::final, fmt::format("{} (tried {} times)", failure.what(), failures));
      } else {
        throw;
      }
    }
    if (!sleep_unless_stopped(pause, stop)) throw Failure::interrupted();
  }
}

void ignore_broken_pipes() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace tenon::stores
