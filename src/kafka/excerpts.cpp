#include "kafka/excerpts.h"

#include <semaphore>

#include "kafka/consumer.h"

namespace tenon::kafka {

void read_excerpts(const Options& options, const std::vector<Range>& ranges,
                   const connect::Surroundings& surroundings,
                   FunctionRef<bool(const Range&, Messages)> take) {
  if (ranges.empty()) return;
  std::counting_semaphore<> arrivals(0);
  Consumer consumer(options, ranges, {.keys = true}, surroundings);
  for (Consumer::Feed* feed : consumer.new_feeds()) {
    consumer.on_arrival(*feed, [&] { arrivals.release(); });
    while (true) {
      Consumer::Fetched fetched = consumer.read(*feed);
      const bool is_empty = fetched.messages.list.empty();
      if (!is_empty && !take(Consumer::range(*feed), std::move(fetched.messages))) break;
      if (fetched.supply == run::Supply::ended) break;
      if (is_empty && !arrivals.try_acquire_for(options.connect_timeout))
        throw RequestFailed(options.server_name() + " gives no messages");
    }
  }
}

}  // namespace tenon::kafka
