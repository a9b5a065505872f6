#include "kafka/sink.h"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "base/names.h"
#include "kafka/client.h"
#include "kafka/message_encoder.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long messages may go unacknowledged before the user hears of it.
constexpr std::chrono::seconds quiet_limit(2);
constexpr int first_version_with_sound_retries = 0x020300ff;

Properties producer_settings() {
  // An older library can lose count of its requests when a connection breaks with several in flight.
  const bool may_overlap = rd().rd_kafka_version() >= first_version_with_sound_retries;
  return {{"enable.idempotence", "true"},
          {"max.in.flight.requests.per.connection", may_overlap ? "5" : "1"},
          {"message.timeout.ms", "0"},
          {"partitioner", "murmur2_random"},
          {"queue.buffering.max.kbytes", "32768"},
          {"queue.buffering.max.messages", "100000"}};
}

MessageEncoder make_encoder(const Options& options, const plan::Sink& sink, const Schema& schema,
                            const connect::Surroundings& surroundings) {
  return {options.layout, schema, sink.primary_key, [&](bool is_key, const std::string& avro) {
            Registry registry(options.registry.value(), options.topics[0], surroundings);
            return registry.add(is_key ? options.key_subject : options.value_subject, avro);
          }};
}

rd_kafka_vu_t bytes_argument(rd_kafka_vtype_t type, const Column* column, std::size_t row) {
  rd_kafka_vu_t argument{type};
  argument.u.mem = {nullptr, 0};
  if (column == nullptr || column->is_null(row)) return argument;
  // It is copied, and not written to.
  argument.u.mem = {const_cast<char*>(column->text(row).data()), column->length(row)};
  return argument;
}

class TopicSink final : public run::Sink {
 public:
  TopicSink(const Options& options, const plan::Sink& sink, const Schema& schema,
            const connect::Surroundings& surroundings)
      : topic_(options.topics[0]),
        note_delivery_(surroundings.note_delivery),
        outage_(options.server_name(), surroundings),
        client_(options, {RD_KAFKA_PRODUCER, producer_settings(),
                          [this](const rd_kafka_message_t& report) { note_report(report); }}),
        // No schema is registered for a topic that is not there.
        encoder_((client_.reach(topic_), make_encoder(options, sink, schema, surroundings))) {}

  run::Encoded encode(const Batch& batch) const override { return {.batch = encoder_.encode(batch)}; }

  void write(run::Encoded encoded) override {
    if (encoded.batch.rows == 0) return;
    note_delivery_();
    if (unacknowledged_ == 0) heard_at_ = Clock::now();
    rd_kafka_topic_t* const topic = client_.topic(topic_);
    for (std::size_t row = 0; row < encoded.batch.rows; ++row) {
      set_arguments(topic, encoded.batch, row);
      produce(encoded.batch.columns[MessageEncoder::values]->length(row));
    }
    serve(0ms);
  }

  void tick() override { serve(0ms); }
  void interrupt() override { is_interrupted_ = true; }

  void prepare() override {
    constexpr int flush_ms = 50;
    while (unacknowledged_ > 0) {
      throw_if_interrupted();
      rd().rd_kafka_flush(client_.handle(), flush_ms);
      serve(0ms);
    }
    serve(0ms);
  }

  /// Messages are visible as soon as they are acknowledged.
  void commit() override {}

 private:
  void set_arguments(rd_kafka_topic_t* topic, const Batch& messages, std::size_t row) {
    arguments_.clear();
    arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_RKT}).u.rkt = topic;
    arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_MSGFLAGS}).u.i = RD_KAFKA_MSG_F_COPY;
    arguments_.push_back(
        bytes_argument(RD_KAFKA_VTYPE_KEY, messages.columns[MessageEncoder::keys].get(), row));
    arguments_.push_back(
        bytes_argument(RD_KAFKA_VTYPE_VALUE, messages.columns[MessageEncoder::values].get(), row));
    if (const ColumnPtr& times = messages.columns[MessageEncoder::timestamps];
        times && !times->is_null(row)) {
      const std::int64_t time_ms =
          floor_div(times->values<std::int64_t>()[row], ns_per_ms / times->type.tick_ns());
      if (time_ms < 0)
        throw Error(fmt::format(
            "a message for \"{}\" has a _timestamp before 1970, which Kafka does not take", topic_));
      arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_TIMESTAMP}).u.i64 = time_ms;
    }
    if (const ColumnPtr& headers = messages.columns[MessageEncoder::headers]) add_headers(*headers, row);
  }

  void add_headers(const Column& map, std::size_t row) {
    const Column& names = *map.children[0]->children[0];
    const Column& values = *map.children[0]->children[1];
    header_names_.resize(std::max(header_names_.size(), map.length(row)));
    for (std::size_t i = 0; i < map.length(row); ++i) {
      const std::size_t entry = map.offsets[row] + i;
      header_names_[i] = names.text(entry);
      arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_HEADER}).u.header = {
          header_names_[i].c_str(), values.is_null(entry) ? nullptr : values.text(entry).data(),
          static_cast<ssize_t>(values.length(entry))};
    }
  }

  /// Waits while the queue is full, which is what slows the sources.
  void produce(std::size_t value_bytes) {
    while (const Owned<rd_kafka_error_t> error{
        rd().rd_kafka_produceva(client_.handle(), arguments_.data(), arguments_.size())}) {
      const rd_kafka_resp_err_t code = rd().rd_kafka_error_code(error.get());
      if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        throw Error(fmt::format(
            "a message of {} is too large for \"{}\": raise 'properties.message.max.bytes', and the "
            "topic's own limit",
            counted(value_bytes, "byte"), topic_));
      }
      if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || unacknowledged_ == 0) fail(code);
      throw_if_interrupted();
      serve(50ms);
    }
    ++unacknowledged_;
  }

  void note_report(const rd_kafka_message_t& report) {
    --unacknowledged_;
    ++reports_;
    if (failure_ == RD_KAFKA_RESP_ERR_NO_ERROR) failure_ = report.err;
  }

  void serve(std::chrono::milliseconds patience) {
    client_.poll(patience);
    if (failure_ != RD_KAFKA_RESP_ERR_NO_ERROR) fail(failure_);
    if (std::exchange(reports_seen_, reports_) != reports_) {
      heard_at_ = Clock::now();
      client_.forget_trouble();
      outage_.succeeded();
    } else if (unacknowledged_ > 0 && Clock::now() - heard_at_ > quiet_limit) {
      outage_.failed(client_.cause(RD_KAFKA_RESP_ERR__TIMED_OUT));
    }
  }

  void throw_if_interrupted() const {
    if (!is_interrupted_) return;
    throw Error(
        fmt::format("Kafka has not acknowledged {} for \"{}\"", counted(unacknowledged_, "message"), topic_));
  }

  [[noreturn]] void fail(rd_kafka_resp_err_t code) const {
    std::array<char, 512> fatal{};
    const bool is_fatal = rd().rd_kafka_fatal_error(client_.handle(), fatal.data(), fatal.size()) != 0;
    throw Error(fmt::format("a message was not delivered to \"{}\": {}", topic_,
                            is_fatal ? client_.without_secrets(fatal.data()) : rd().rd_kafka_err2str(code)));
  }

  const std::string topic_;
  const std::function<void()> note_delivery_;
  connect::Outage outage_;
  std::atomic<bool> is_interrupted_ = false;
  std::uint64_t unacknowledged_ = 0;
  std::uint64_t reports_ = 0;
  std::uint64_t reports_seen_ = 0;
  /// Of the last report, or of the first message that has waited since.
  Clock::time_point heard_at_;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::vector<rd_kafka_vu_t> arguments_;
  std::vector<std::string> header_names_;
  Client client_;
  const MessageEncoder encoder_;
};

}  // namespace

std::unique_ptr<run::Sink> open_topic_sink(const Options& options, const plan::Sink& sink,
                                           const Schema& schema, const connect::Surroundings& surroundings) {
  return std::make_unique<TopicSink>(options, sink, schema, surroundings);
}

}  // namespace tenon::kafka
