#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connect/retry.h"
#include "data/column.h"
#include "kafka/client.h"

namespace tenon::kafka {

/// Sends messages to one topic, in order and without doubling any. One thread at a time. Where Kafka or the
/// library refuses a message, its calls throw RequestFailed.
class Producer {
 public:
  struct Waiting {
    /// Hears of long waits.
    connect::Outage& outage;
    /// Ends any wait, with an Error.
    std::stop_token stop;
    /// How long a silence may last before it counts as a time-out. By default for ever.
    std::optional<std::chrono::nanoseconds> patience;
  };

  /// It does not wait for a broker.
  Producer(const Options& options, Waiting waiting);

  Client& client() { return client_; }

  /// Takes what a MessageEncoder has made. It waits while the queue is full, which is what slows the sources.
  void send(const Batch& messages);
  /// Hears of acknowledgements and failures.
  void serve(std::chrono::milliseconds patience = {});
  /// Waits until all is acknowledged.
  void flush();

  /// For one who waits for any other answer: does what is due after so long a silence.
  void endure_silence(std::chrono::steady_clock::time_point since);

 private:
  void set_arguments(rd_kafka_topic_t* topic, const Batch& messages, std::size_t row);
  void add_headers(const Column& map, std::size_t row);
  void produce(std::size_t value_bytes);
  void note_report(const rd_kafka_message_t& report);
  void note_silence(std::chrono::steady_clock::time_point since) const;
  void throw_if_interrupted() const;
  [[noreturn]] void fail(rd_kafka_resp_err_t code) const;

  const std::string topic_;
  const Waiting waiting_;
  // Reports also come within the calls that end a transaction, which have a thread of their own.
  std::atomic<std::uint64_t> reports_ = 0;
  std::atomic<rd_kafka_resp_err_t> failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::uint64_t sent_ = 0;
  std::uint64_t reports_seen_ = 0;
  /// Of the last report, or of the first message that has waited since.
  std::chrono::steady_clock::time_point heard_at_;
  std::vector<rd_kafka_vu_t> arguments_;
  std::vector<std::string> header_names_;
  Client client_;
};

}  // namespace tenon::kafka
