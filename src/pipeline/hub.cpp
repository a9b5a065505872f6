#include "pipeline/hub.h"

#include <utility>

#include "base/sleep.h"
#include "tenon/time.h"

namespace tenon::detail {

// The date is read once, so that setting the machine's clock times nothing out.
Time Hub::now() const {
  if (manual_time) return *manual_time;
  return Duration(start_.time_since_epoch() + (std::chrono::steady_clock::now() - steady_start_)).count();
}

void Hub::skip_to(Time time) {
  const Time behind = now();
  if (behind >= time) return;
  if (manual_time) {
    manual_time = time;
  } else {
    start_ += std::chrono::ceil<std::chrono::system_clock::duration>(Duration(time - behind));
  }
}

void Hub::announce() {
  if (std::exchange(has_news, true)) return;
  news_.notify_one();
  if (on_news) on_news();
}

void Hub::wait_for_news(Lock& lock, Time deadline, const std::stop_token& stop) {
  news_.wait_for(lock, stop, bounded_wait(Duration(shifted(deadline, -now()))), [this] { return has_news; });
}

}  // namespace tenon::detail
