#include "kafka/producer.h"

#include <fmt/core.h>

#include <array>

#include "base/names.h"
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

rd_kafka_vu_t bytes_argument(rd_kafka_vtype_t type, const Column* column, std::size_t row) {
  rd_kafka_vu_t argument{type};
  argument.u.mem = {nullptr, 0};
  if (column == nullptr || column->is_null(row)) return argument;
  // It is copied, and not written to.
  argument.u.mem = {const_cast<char*>(column->text(row).data()), column->length(row)};
  return argument;
}

}  // namespace

Producer::Producer(const Options& options, Waiting waiting)
    : topic_(options.topics[0]),
      waiting_(std::move(waiting)),
      client_(options, {RD_KAFKA_PRODUCER, producer_settings(),
                        [this](const rd_kafka_message_t& report) { note_report(report); }}) {}

void Producer::send(const Batch& messages) {
  if (sent_ == reports_) heard_at_ = Clock::now();
  rd_kafka_topic_t* const topic = client_.topic(topic_);
  for (std::size_t row = 0; row < messages.rows; ++row) {
    set_arguments(topic, messages, row);
    produce(messages.columns[MessageEncoder::values]->length(row));
  }
  serve();
}

void Producer::flush() {
  constexpr int flush_ms = 50;
  while (sent_ > reports_) {
    throw_if_interrupted();
    rd().rd_kafka_flush(client_.handle(), flush_ms);
    serve();
  }
  serve();
}

void Producer::set_arguments(rd_kafka_topic_t* topic, const Batch& messages, std::size_t row) {
  arguments_.clear();
  arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_RKT}).u.rkt = topic;
  arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_MSGFLAGS}).u.i = RD_KAFKA_MSG_F_COPY;
  arguments_.push_back(bytes_argument(RD_KAFKA_VTYPE_KEY, messages.columns[MessageEncoder::keys].get(), row));
  arguments_.push_back(
      bytes_argument(RD_KAFKA_VTYPE_VALUE, messages.columns[MessageEncoder::values].get(), row));
  if (const ColumnPtr& times = messages.columns[MessageEncoder::timestamps]; times && !times->is_null(row)) {
    const std::int64_t time_ms =
        floor_div(times->values<std::int64_t>()[row], ns_per_ms / times->type.tick_ns());
    if (time_ms < 0)
      throw Error(fmt::format("a message for \"{}\" has a _timestamp before 1970, which Kafka does not take",
                              topic_));
    arguments_.emplace_back(rd_kafka_vu_t{RD_KAFKA_VTYPE_TIMESTAMP}).u.i64 = time_ms;
  }
  if (const ColumnPtr& headers = messages.columns[MessageEncoder::headers]) add_headers(*headers, row);
}

void Producer::add_headers(const Column& map, std::size_t row) {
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

void Producer::produce(std::size_t value_bytes) {
  while (const Owned<rd_kafka_error_t> error{
      rd().rd_kafka_produceva(client_.handle(), arguments_.data(), arguments_.size())}) {
    const rd_kafka_resp_err_t code = rd().rd_kafka_error_code(error.get());
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
      throw Error(fmt::format(
          "a message of {} is too large for \"{}\": raise 'properties.message.max.bytes', and the "
          "topic's own limit",
          counted(value_bytes, "byte"), topic_));
    }
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || sent_ == reports_) fail(code);
    throw_if_interrupted();
    serve(50ms);
  }
  ++sent_;
}

void Producer::note_report(const rd_kafka_message_t& report) {
  if (failure_ == RD_KAFKA_RESP_ERR_NO_ERROR && report.err != RD_KAFKA_RESP_ERR_NO_ERROR)
    failure_ = report.err;
  ++reports_;
}

void Producer::serve(std::chrono::milliseconds patience) {
  client_.poll(patience);
  if (failure_ != RD_KAFKA_RESP_ERR_NO_ERROR) fail(failure_);
  if (std::exchange(reports_seen_, reports_) != reports_) {
    heard_at_ = Clock::now();
    client_.forget_trouble();
    waiting_.outage.succeeded();
  } else if (sent_ > reports_) {
    note_silence(heard_at_);
  }
}

void Producer::endure_silence(Clock::time_point since) {
  if (waiting_.stop.stop_requested())
    throw Error(fmt::format("Kafka has not answered about a transaction for \"{}\"", topic_));
  client_.poll();
  note_silence(since);
}

void Producer::note_silence(Clock::time_point since) const {
  const auto silence = Clock::now() - since;
  if (silence <= quiet_limit) return;
  const std::string cause = client_.cause(RD_KAFKA_RESP_ERR__TIMED_OUT);
  waiting_.outage.failed(cause);
  if (waiting_.patience && silence > *waiting_.patience)
    throw RequestFailed(cause, RD_KAFKA_RESP_ERR__TIMED_OUT);
}

void Producer::throw_if_interrupted() const {
  if (!waiting_.stop.stop_requested()) return;
  throw Error(
      fmt::format("Kafka has not acknowledged {} for \"{}\"", counted(sent_ - reports_, "message"), topic_));
}

void Producer::fail(rd_kafka_resp_err_t code) const {
  std::array<char, 512> fatal{};
  const bool is_fatal = rd().rd_kafka_fatal_error(client_.handle(), fatal.data(), fatal.size()) != 0;
  throw RequestFailed(
      fmt::format("a message was not delivered to \"{}\": {}", topic_,
                  is_fatal ? client_.without_secrets(fatal.data()) : rd().rd_kafka_err2str(code)),
      code);
}

}  // namespace tenon::kafka
