#include "cli/signals.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/time.h"
#include "connect/staged_file.h"

namespace tenon::cli {
namespace {

std::atomic<bool> is_catching = false;
std::atomic<bool> catches_termination = false;
std::atomic<int> caught = 0;
std::atomic<bool> survives = false;
// To post one is among the few things that a signal's handler may do.
sem_t wakes;

void clean_up_and_die(int signal) {
  connect::remove_staged_files();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  const bool is_wanted = is_catching && (signal == SIGINT || (signal == SIGTERM && catches_termination));
  if (int none = 0; is_wanted && caught.compare_exchange_strong(none, signal)) {
    sem_post(&wakes);
  } else if (signal != SIGINT || is_catching || !survives) {
    clean_up_and_die(signal);
  }
}

}  // namespace

void set_up_signals() {
  // The write then fails, which can be handled.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sem_init(&wakes, 0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// With no SA_RESTART, so that it also ends the wait for a line.
void survive_interrupts() {
  survives = true;
  struct sigaction action{};
  action.sa_handler = on_signal;
  sigaction(SIGINT, &action, nullptr);
}

void die_of(int signal) {
  clean_up_and_die(signal);
  std::_Exit(128 + signal);
}

InterruptCatcher::InterruptCatcher(bool also_termination) {
  caught = 0;
  catches_termination = also_termination;
  is_catching = true;
}

InterruptCatcher::~InterruptCatcher() { is_catching = false; }

void InterruptCatcher::wait(std::chrono::milliseconds span) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const std::int64_t ns = now.tv_nsec + std::chrono::nanoseconds(span).count();
  const timespec until{now.tv_sec + (ns / ns_per_second), ns % ns_per_second};
  sem_timedwait(&wakes, &until);
}

void InterruptCatcher::wake() { sem_post(&wakes); }
int InterruptCatcher::caught_signal() { return caught; }

}  // namespace tenon::cli
