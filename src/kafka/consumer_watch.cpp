// The thread of a Consumer that asks the brokers where the partitions end, and whether there are new ones.

#include <algorithm>

#include "kafka/consumer_feed.h"

#include "base/sleep.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using run::Supply;

constexpr std::chrono::seconds between_probes(1);
constexpr std::chrono::seconds probe_patience(3);

}  // namespace

void Consumer::doubt_connection() {
  std::unique_lock lock(mutex_);
  ++doubts_;
  watch_bell_.notify_one();
  if (!std::exchange(is_connected_, false)) return;
  lock.unlock();
  for (Feed* feed : all_feeds()) wake(*feed);
}

void Consumer::watch(const std::stop_token& stop) {
  const bool seeks_partitions = !options_.stop && options_.discovery_interval > 0s;
  const auto pause = std::min<std::chrono::nanoseconds>(
      between_probes, seeks_partitions ? options_.discovery_interval : between_probes);
  for (Clock::time_point probed_at = Clock::now(), sought_at = probed_at;;) {
    std::unique_lock lock(mutex_);
    watch_bell_.wait_until(lock, stop, probed_at + pause,
                           [&] { return !is_connected_ || !starved_.empty(); });
    if (stop.stop_requested()) return;
    const bool is_probe = !is_connected_ || Clock::now() >= probed_at + pause;
    const std::set<Feed*> starved = std::exchange(starved_, {});
    lock.unlock();
    try {
      if (is_probe) probed_at = Clock::now();
      find_ends(is_probe ? all_feeds() : std::vector(starved.begin(), starved.end()), is_probe);
      if (seeks_partitions && Clock::now() - sought_at >= options_.discovery_interval) {
        find_new_partitions();
        sought_at = Clock::now();
      }
    } catch (const RequestFailed& failure) {
      if (stop.stop_requested()) return;
      doubt_connection();
      outage_.failed(failure.what());
      sleep_unless_stopped(200ms, stop);
    }
  }
}

void Consumer::find_ends(const std::vector<Feed*>& feeds, bool are_all) {
  std::vector<MessageOrigin> partitions;
  for (const Feed* feed : feeds) partitions.push_back(feed->range.origin);
  std::unique_lock lock(mutex_);
  const std::uint64_t doubts = doubts_;
  lock.unlock();
  const std::vector<std::int64_t> ends = end_offsets(client_, partitions, probe_patience);

  lock.lock();
  // An answer proves nothing about a connection that has broken since it was asked for.
  if (doubts != doubts_ || (!is_connected_ && !are_all)) return;
  std::vector<Supply> before;
  for (const Feed* feed : feeds) before.push_back(supply(*feed));
  is_connected_ = true;
  std::vector<Feed*> changed;
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    feeds[i]->end = ends[i];
    if (supply(*feeds[i]) != before[i]) changed.push_back(feeds[i]);
  }
  lock.unlock();
  client_.forget_trouble();
  outage_.succeeded();
  for (Feed* feed : changed) wake(*feed);
}

void Consumer::find_new_partitions() {
  for (const std::string& topic : options_.topics) {
    auto known = static_cast<std::int32_t>(
        std::ranges::count(all_feeds(), topic, [](const Feed* feed) { return feed->range.origin.topic; }));
    for (const std::int32_t count = client_.count_partitions(topic, probe_patience); known < count; ++known)
      add_feed({.origin = {topic, known},
                .start = RD_KAFKA_OFFSET_BEGINNING,
                .stored_end = RD_KAFKA_OFFSET_BEGINNING});
  }
}

}  // namespace tenon::kafka
