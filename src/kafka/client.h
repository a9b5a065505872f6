#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "kafka/library.h"
#include "kafka/options.h"

namespace tenon::kafka {

/// A request has failed, and may not the next time. The message is the cause.
class RequestFailed : public Error {
 public:
  explicit RequestFailed(const std::string& cause, rd_kafka_resp_err_t its_code = RD_KAFKA_RESP_ERR_UNKNOWN)
      : Error(cause), code(its_code) {}

  rd_kafka_resp_err_t code;
};

/// One handle of librdkafka. No message of it shows a secret. Any thread.
class Client {
 public:
  struct Setup {
    rd_kafka_type_t type = RD_KAFKA_CONSUMER;
    /// The user's properties replace these.
    Properties defaults;
    /// Called within `poll`. It does not throw.
    std::function<void(const rd_kafka_message_t& report)> on_delivery;
    /// Called within `rd_kafka_consumer_poll`. It does not throw.
    std::function<void(rd_kafka_resp_err_t event, const rd_kafka_topic_partition_list_t& list)> on_rebalance;
  };

  /// Throws an OptionError for a property that librdkafka refuses.
  Client(const Options& options, Setup setup);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// The same check, with no connection.
  static void check(const Options& options);

  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic(const std::string& name) const { return topics_.at(name).get(); }

  /// The first contact: returns the count of a topic's partitions. Throws an Error that says what to check,
  /// as soon as it is clear that waiting will not help.
  std::int32_t reach(const std::string& topic);

  /// Throws RequestFailed.
  std::int32_t count_partitions(const std::string& topic, std::chrono::nanoseconds patience);

  /// Hears of errors and deliveries, and waits so long for the first.
  void poll(std::chrono::nanoseconds patience = {}) const;

  /// How many errors `poll` has heard of, such as a connection that broke.
  std::uint64_t trouble_count() const;
  /// Why a request has failed with this code. A time-out says less than the last error that was heard of.
  std::string cause(rd_kafka_resp_err_t code) const;
  void forget_trouble();

  std::string without_secrets(std::string text) const;

 private:
  void note_trouble(rd_kafka_resp_err_t code, const char* reason);
  std::pair<rd_kafka_resp_err_t, std::int32_t> ask_for_topic(const std::string& name,
                                                             std::chrono::nanoseconds patience) const;
  [[noreturn]] void fail_to_reach(const std::string& topic, rd_kafka_resp_err_t code) const;

  const Options options_;
  const Setup setup_;
  mutable std::mutex mutex_;
  std::uint64_t trouble_count_ = 0;
  rd_kafka_resp_err_t trouble_code_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string trouble_;
  Owned<rd_kafka_t> handle_;
  std::map<std::string, Owned<rd_kafka_topic_t>> topics_;
};

/// As librdkafka takes a time-out.
int whole_ms(std::chrono::nanoseconds span);

}  // namespace tenon::kafka
