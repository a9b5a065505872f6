#include "connect/inflow.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

#include "base/error.h"

namespace tenon::connect {

Inflow::Inflow() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_.is_open()) throw Error("cannot wait for more rows: too many files are open");
}

bool Inflow::wait(int descriptor, int timeout_ms) {
  std::array<pollfd, 2> waits = {{{descriptor, POLLIN, 0}, {event_.number(), POLLIN, 0}}};
  if (timeout_ms < 0) {
    is_caught_up_ = true;
    if (on_catching_up) on_catching_up();
  }
  if (!is_interrupted_) poll(waits.data(), waits.size(), timeout_ms);
  is_caught_up_ = false;
  if (eventfd_t count = 0; waits[1].revents != 0) eventfd_read(event_.number(), &count);
  if (is_interrupted_) throw Interrupted();
  return waits[0].revents != 0;
}

void Inflow::nudge() const { eventfd_write(event_.number(), 1); }

void Inflow::interrupt() {
  is_interrupted_ = true;
  nudge();
}

}  // namespace tenon::connect
