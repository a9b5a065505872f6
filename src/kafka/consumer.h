#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "connect/retry.h"
#include "kafka/messages.h"
#include "kafka/offsets.h"
#include "kafka/registry.h"
#include "run/source.h"

namespace tenon::kafka {

/// Reads the partitions of one stream ahead, each into a bounded queue of its own, so that one that is left
/// unread stops no other. Any thread.
///
/// One thread of its own takes messages from librdkafka and finds their schemas. Another asks the brokers
/// where the partitions end, which gives the lag, and shows that they are still there.
class Consumer {
 public:
  /// The parts of a message to keep, beside its value.
  struct Needs {
    bool keys = false;
    bool headers = false;
  };
  struct Fetched {
    /// It may have none.
    Messages messages;
    bool is_live = false;
    run::Supply supply = run::Supply::backlog;
    /// The first offset that has not been given. Negative for the beginning.
    std::int64_t next = 0;
  };
  /// One partition. It lives as long as the consumer.
  struct Feed;

  Consumer(const Options& options, const std::vector<Range>& ranges, Needs needs,
           const connect::Surroundings& surroundings);
  ~Consumer();

  /// Those that it has not given before: at first one for each range, and then any that were added to a
  /// topic.
  std::vector<Feed*> new_feeds();
  static const Range& range(const Feed& feed);

  /// As run::Partition has them. `read` throws an Error once the stream can't go on.
  Fetched read(Feed& feed);
  void on_arrival(Feed& feed, std::function<void()> wake);
  run::PartitionHealth health(const Feed& feed) const;
  void commit(const Feed& feed);

 private:
  void add_feed(const Range& range);
  std::vector<Feed*> all_feeds() const;
  void run_guarded(void (Consumer::*loop)(const std::stop_token&), const std::stop_token& stop);
  void wake(Feed& feed);
  /// With the lock held.
  void schedule(Feed& feed);
  run::Supply supply(const Feed& feed) const;

  void pump(const std::stop_token& stop);
  void fill(Feed& feed, const std::stop_token& stop);
  void keep(const rd_kafka_message_t& message, Messages& messages) const;
  void note_error(const Feed& feed, const rd_kafka_message_t& error);
  void doubt_connection();

  void watch(const std::stop_token& stop);
  void find_ends(const std::vector<Feed*>& feeds, bool are_all);
  void find_new_partitions();

  const Options options_;
  const Needs needs_;
  const std::size_t piece_bytes_;
  connect::Outage outage_;
  std::optional<Registry> registry_;
  std::optional<GroupOffsets> group_;

  /// It is never held over a call of librdkafka, whose threads take it.
  mutable std::mutex mutex_;
  std::condition_variable_any pump_bell_;
  std::condition_variable_any watch_bell_;
  std::deque<Feed*> to_fill_;
  bool has_events_ = true;
  /// Those that have a backlog, and nothing of it in librdkafka.
  std::set<Feed*> starved_;
  bool is_connected_ = true;
  std::uint64_t doubts_ = 0;
  std::exception_ptr failure_;
  std::size_t feeds_given_ = 0;
  /// Held while a feed's `wake` is called or replaced.
  std::mutex wake_mutex_;

  Client client_;
  Owned<rd_kafka_queue_t> events_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  std::jthread pump_;
  std::jthread watch_;
};

}  // namespace tenon::kafka
