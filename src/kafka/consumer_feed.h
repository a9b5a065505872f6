#pragma once

#include "kafka/consumer.h"

namespace tenon::kafka {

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

}  // namespace tenon::kafka
