#include "kafka/consumer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;
using run::Supply;

// What the partitions of one stream share: within librdkafka, in one reply of a broker, and ready to be read.
constexpr std::size_t prefetch_bytes = std::size_t{16} << 20;
constexpr std::size_t prefetch_messages = 64'000;
constexpr std::size_t reply_bytes = std::size_t{4} << 20;
constexpr std::size_t ready_bytes = std::size_t{8} << 20;
constexpr std::size_t ready_pieces = 4;

constexpr std::chrono::seconds between_probes(1);
constexpr std::chrono::seconds probe_patience(3);

std::string share(std::size_t all, std::size_t partitions, std::size_t least) {
  return std::to_string(std::max(all / partitions, least));
}

/// librdkafka applies its limits to each queue, and so to each partition.
Properties fetch_settings(std::size_t partitions) {
  return {{"enable.partition.eof", "true"},
          {"auto.offset.reset", "error"},
          {"auto.commit.enable", "false"},
          {"enable.auto.offset.store", "false"},
          {"queued.max.messages.kbytes", share(prefetch_bytes >> 10, partitions, 1)},
          {"queued.min.messages", share(prefetch_messages, partitions, 1)},
          {"fetch.max.bytes", std::to_string(reply_bytes)},
          {"max.partition.fetch.bytes", share(reply_bytes, std::max<std::size_t>(partitions, 4), 4096)},
          // A partition with a backlog waits so long behind a request for those that have none.
          {"fetch.wait.max.ms", "50"},
          {"fetch.error.backoff.ms", "100"}};
}

/// Whether fetching again would fail again.
bool is_final(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
         code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED ||
         code == RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE ||
         code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
}

Payload payload_of(const void* start, std::size_t size) {
  return start == nullptr ? Payload() : std::string_view(static_cast<const char*>(start), size);
}

}  // namespace

struct Consumer::Feed {
  Feed(Consumer& owner, const Range& its_range)
      : consumer(owner), range(its_range), position(range.start), given(range.start), end(range.stored_end) {}

  bool is_done() const { return range.stop && position >= *range.stop; }
  bool is_past_stored(std::int64_t offset) const { return offset >= range.stored_end; }

  Consumer& consumer;
  const Range range;
  Owned<rd_kafka_queue_t> queue;
  /// Only for the pump: a message that belongs in the next piece.
  Owned<rd_kafka_message_t> held;
  std::function<void()> wake;

  // The rest is under the lock. Offsets have gaps, so `position` may pass the last message.
  struct Piece {
    Messages messages;
    bool is_live = false;
  };
  std::deque<Piece> ready;
  /// The first offset that is not ready or given, and the first that is not given.
  std::int64_t position;
  std::int64_t given;
  /// As last heard of.
  std::int64_t end;
  /// Whether the last fetch left nothing behind.
  bool has_drained = range.start >= range.stored_end && range.start >= 0;
  bool is_scheduled = false;
};

Consumer::Consumer(const Options& options, const std::vector<Range>& ranges, Needs needs,
                   const connect::Surroundings& surroundings)
    : options_(options),
      needs_(needs),
      piece_bytes_(
          std::clamp<std::size_t>(ready_bytes / ready_pieces / ranges.size(), 1024, limits::block_bytes)),
      outage_(options.server_name(), surroundings),
      client_(options, {.defaults = fetch_settings(ranges.size())}),
      events_(rd().rd_kafka_queue_get_main(client_.handle())) {
  if (options.registry) {
    registry_.emplace(*options.registry, options.topics[0], surroundings);
    registry_->check(options.value_subject);
  }
  const auto on_event = [](rd_kafka_t*, void* opaque) {
    Consumer& self = *static_cast<Consumer*>(opaque);
    const std::lock_guard lock(self.mutex_);
    self.has_events_ = true;
    self.pump_bell_.notify_one();
  };
  rd().rd_kafka_queue_cb_event_enable(events_.get(), on_event, this);
  // Partitions that it knows of start at once; the others would wait for its next look at the topic.
  for (const std::string& topic : options.topics) client_.reach(topic);
  for (const Range& range : ranges) add_feed(range);
  pump_ = std::jthread([this](const std::stop_token& stop) { run_guarded(&Consumer::pump, stop); });
  watch_ = std::jthread([this](const std::stop_token& stop) { run_guarded(&Consumer::watch, stop); });
}

Consumer::~Consumer() {
  watch_.request_stop();
  pump_ = {};
  watch_ = {};
  for (const auto& feed : feeds_) {
    if (feed->queue)
      rd().rd_kafka_consume_stop(client_.topic(feed->range.origin.topic), feed->range.origin.partition);
  }
}

void Consumer::add_feed(const Range& range) {
  auto owned = std::make_unique<Feed>(*this, range);
  Feed& feed = *owned;
  if (!feed.is_done()) {
    feed.queue.reset(rd().rd_kafka_queue_new(client_.handle()));
    const auto on_message = [](rd_kafka_t*, void* opaque) {
      Feed& filled = *static_cast<Feed*>(opaque);
      const std::lock_guard lock(filled.consumer.mutex_);
      filled.consumer.schedule(filled);
    };
    rd().rd_kafka_queue_cb_event_enable(feed.queue.get(), on_message, &feed);
    if (rd().rd_kafka_consume_start_queue(client_.topic(range.origin.topic), range.origin.partition,
                                          range.start, feed.queue.get()) != 0) {
      throw Error(fmt::format("{} can't be read: {}", partition_name(range.origin),
                              client_.cause(rd().rd_kafka_last_error())));
    }
  }
  const std::lock_guard lock(mutex_);
  feeds_.push_back(std::move(owned));
}

std::vector<Consumer::Feed*> Consumer::all_feeds() const {
  const std::lock_guard lock(mutex_);
  std::vector<Feed*> feeds;
  for (const auto& feed : feeds_) feeds.push_back(feed.get());
  return feeds;
}

std::vector<Consumer::Feed*> Consumer::new_feeds() {
  const std::lock_guard lock(mutex_);
  std::vector<Feed*> feeds;
  for (; feeds_given_ < feeds_.size(); ++feeds_given_) feeds.push_back(feeds_[feeds_given_].get());
  return feeds;
}

const Range& Consumer::range(const Feed& feed) { return feed.range; }

Supply Consumer::supply(const Feed& feed) const {
  if (!feed.ready.empty()) return Supply::backlog;
  if (feed.is_done()) return Supply::ended;
  return is_connected_ && feed.has_drained && feed.position >= feed.end ? Supply::caught_up : Supply::backlog;
}

Consumer::Fetched Consumer::read(Feed& feed) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  Fetched fetched{.is_live = feed.is_past_stored(feed.position)};
  if (!feed.ready.empty()) {
    if (feed.ready.size() >= ready_pieces) schedule(feed);
    fetched = {std::move(feed.ready.front().messages), feed.ready.front().is_live};
    feed.ready.pop_front();
  }
  feed.given = feed.ready.empty() ? feed.position : feed.ready.front().messages.list[0].offset;
  fetched.supply = supply(feed);
  return fetched;
}

void Consumer::on_arrival(Feed& feed, std::function<void()> wake) {
  const std::lock_guard lock(wake_mutex_);
  feed.wake = std::move(wake);
}

void Consumer::wake(Feed& feed) {
  const std::lock_guard lock(wake_mutex_);
  if (feed.wake) feed.wake();
}

run::PartitionHealth Consumer::health(const Feed& feed) const {
  const std::lock_guard lock(mutex_);
  const std::int64_t end = std::min(feed.end, feed.range.stop.value_or(feed.end));
  return {static_cast<std::uint64_t>(std::max<std::int64_t>(end - std::max<std::int64_t>(feed.given, 0), 0)),
          is_connected_};
}

void Consumer::commit(const Feed& feed) {
  std::unique_lock lock(mutex_);
  const std::int64_t next = feed.given;
  lock.unlock();
  if (!options_.group || next < 0) return;
  if (!group_) group_.emplace(options_);
  group_->commit(feed.range.origin, next);
}

void Consumer::run_guarded(void (Consumer::*loop)(const std::stop_token&), const std::stop_token& stop) {
  try {
    (this->*loop)(stop);
  } catch (...) {
    std::unique_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    lock.unlock();
    for (Feed* feed : all_feeds()) wake(*feed);
  }
}

void Consumer::schedule(Feed& feed) {
  if (std::exchange(feed.is_scheduled, true)) return;
  to_fill_.push_back(&feed);
  pump_bell_.notify_one();
}

void Consumer::pump(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    pump_bell_.wait(lock, stop, [&] { return has_events_ || !to_fill_.empty(); });
    if (stop.stop_requested()) return;
    if (std::exchange(has_events_, false)) {
      lock.unlock();
      const std::uint64_t troubles = client_.trouble_count();
      client_.poll();
      if (client_.trouble_count() != troubles) doubt_connection();
      continue;
    }
    Feed& feed = *to_fill_.front();
    to_fill_.pop_front();
    feed.is_scheduled = false;
    if (feed.is_done() || feed.ready.size() >= ready_pieces) continue;
    lock.unlock();
    fill(feed, stop);
    wake(feed);
  }
}

void Consumer::fill(Feed& feed, const std::stop_token& stop) {
  const std::int64_t last = feed.range.stop.value_or(std::numeric_limits<std::int64_t>::max());
  Feed::Piece piece;
  std::int64_t position = feed.position;
  std::optional<bool> is_at_end;
  bool has_more = true;
  while (piece.messages.bytes() < piece_bytes_ && position < last) {
    if (!feed.held) feed.held.reset(rd().rd_kafka_consume_queue(feed.queue.get(), 0));
    has_more = feed.held != nullptr;
    if (!has_more) break;
    const rd_kafka_message_t& message = *feed.held;
    if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF || (message.err == 0 && message.offset >= last)) {
      position = std::min(message.offset, last);
      is_at_end = true;
    } else if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      note_error(feed, message);
    } else {
      const bool is_live = feed.is_past_stored(message.offset);
      if (!piece.messages.list.empty() && is_live != piece.is_live) break;
      piece.is_live = is_live;
      keep(message, piece.messages);
      position = message.offset + 1;
      is_at_end = false;
    }
    feed.held.reset();
  }
  if (registry_) {
    const MessageLayout& layout = options_.layout;
    registry_->supply(piece.messages, layout.key_format.value_or(Format::avro) == Format::avro,
                      layout.value_format == Format::avro, stop);
  }
  // The end of a partition is announced only by a later fetch, and under steady traffic by none. The fetch
  // that brought these messages has said where it is.
  std::int64_t low = 0;
  std::int64_t high = 0;
  rd().rd_kafka_get_watermark_offsets(client_.handle(), feed.range.origin.topic.c_str(),
                                      feed.range.origin.partition, &low, &high);

  const std::lock_guard lock(mutex_);
  feed.position = position;
  if (is_at_end) feed.has_drained = *is_at_end || (high >= 0 && position >= high);
  if (has_more) schedule(feed);
  if (piece.messages.list.empty()) return;
  feed.ready.push_back(std::move(piece));
  // librdkafka sleeps for up to a second once a queue has been full. Any request to the broker wakes it.
  if (!has_more && !feed.has_drained) {
    needs_ends_ = true;
    watch_bell_.notify_one();
  }
}

void Consumer::keep(const rd_kafka_message_t& message, Messages& messages) const {
  rd_kafka_headers_t* headers = nullptr;
  if (needs_.headers && rd().rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    for (std::size_t i = 0; rd().rd_kafka_header_get_all(headers, i, &name, &value, &size) == 0; ++i)
      messages.add_header(name, payload_of(value, size));
  }
  messages.add(message.offset, rd().rd_kafka_message_timestamp(&message, nullptr),
               needs_.keys ? payload_of(message.key, message.key_len) : Payload(),
               payload_of(message.payload, message.len));
}

void Consumer::note_error(const Feed& feed, const rd_kafka_message_t& error) {
  const std::string name = partition_name(feed.range.origin);
  if (error.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
      error.err == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE) {
    throw Error(
        fmt::format("{} does not have the offset that is to be read next: its messages were deleted unread, "
                    "or it never had "
                    "them. To go on from its first, set 'properties.auto.offset.reset' = 'earliest'",
                    name));
  }
  if (is_final(error.err))
    throw Error(fmt::format("{} can't be read: {}", name, rd().rd_kafka_err2str(error.err)));
  doubt_connection();
}

void Consumer::doubt_connection() {
  std::unique_lock lock(mutex_);
  ++doubts_;
  needs_ends_ = true;
  watch_bell_.notify_one();
  if (!std::exchange(is_connected_, false)) return;
  lock.unlock();
  for (Feed* feed : all_feeds()) wake(*feed);
}

void Consumer::watch(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  const bool seeks_partitions = !options_.stop && options_.discovery_interval > 0s;
  const std::chrono::nanoseconds pause =
      seeks_partitions ? std::min<std::chrono::nanoseconds>(between_probes, options_.discovery_interval)
                       : between_probes;
  for (Clock::time_point sought_at = Clock::now();;) {
    std::unique_lock lock(mutex_);
    watch_bell_.wait_for(lock, stop, pause, [&] { return needs_ends_; });
    if (stop.stop_requested()) return;
    needs_ends_ = false;
    lock.unlock();
    try {
      if (seeks_partitions && Clock::now() - sought_at >= options_.discovery_interval) {
        find_new_partitions();
        sought_at = Clock::now();
      }
      find_ends();
    } catch (const RequestFailed& failure) {
      if (stop.stop_requested()) return;
      doubt_connection();
      outage_.failed(failure.what());
      connect::sleep_unless_stopped(200ms, stop);
    }
  }
}

void Consumer::find_ends() {
  const std::vector<Feed*> feeds = all_feeds();
  std::vector<MessageOrigin> partitions;
  for (const Feed* feed : feeds) partitions.push_back(feed->range.origin);
  std::unique_lock lock(mutex_);
  const std::uint64_t doubts = doubts_;
  lock.unlock();
  const std::vector<std::int64_t> ends = end_offsets(client_, partitions, probe_patience);

  lock.lock();
  // An answer proves nothing about a connection that has broken since it was asked for.
  if (doubts != doubts_) return;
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
