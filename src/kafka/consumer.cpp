#include "kafka/consumer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "kafka/consumer_feed.h"

namespace tenon::kafka {
namespace {

using run::Supply;

// What the partitions of one stream share: within librdkafka, in one reply of a broker, and ready to be read.
constexpr std::size_t prefetch_bytes = std::size_t{16} << 20;
constexpr std::size_t prefetch_messages = 128'000;
constexpr std::size_t reply_bytes = std::size_t{4} << 20;
constexpr std::size_t ready_bytes = std::size_t{8} << 20;
constexpr std::size_t ready_pieces = 4;

/// librdkafka applies its limits to each queue, and so to each partition.
Properties fetch_settings(std::size_t partitions) {
  const auto share = [&](std::size_t all, std::size_t least, std::size_t most) {
    return std::to_string(std::clamp(all / partitions, least, most));
  };
  return {{"enable.partition.eof", "true"},
          {"auto.offset.reset", "error"},
          {"auto.commit.enable", "false"},
          {"enable.auto.offset.store", "false"},
          {"queued.max.messages.kbytes", share(prefetch_bytes >> 10, 1, 4096)},
          {"queued.min.messages", share(prefetch_messages, 1, 16'000)},
          {"fetch.max.bytes", std::to_string(reply_bytes)},
          // A reply has a batch that is larger than this for only one of its partitions.
          {"max.partition.fetch.bytes", share(reply_bytes, 32 << 10, 512 << 10)},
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
  fetched.next = feed.given;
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
  try {
    group_->commit({&feed.range.origin, 1}, {&next, 1});
  } catch (const RequestFailed& failure) {
    throw Error(fmt::format("the results are written, but the offset of {} was {}",
                            partition_name(feed.range.origin), failure.what()));
  }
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
    starved_.insert(&feed);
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

}  // namespace tenon::kafka
