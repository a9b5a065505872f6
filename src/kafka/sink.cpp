#include "kafka/sink.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "kafka/message_encoder.h"
#include "kafka/producer.h"
#include "kafka/transactions.h"

namespace tenon::kafka {
namespace {

MessageEncoder make_encoder(const Options& options, const plan::Sink& sink, const Schema& schema,
                            const connect::Surroundings& surroundings) {
  return {options.layout, schema, sink.primary_key, [&](bool is_key, const std::string& avro) {
            Registry registry(options.registry.value(), options.topics[0], surroundings);
            return registry.add(is_key ? options.key_subject : options.value_subject, avro);
          }};
}

class TopicSink final : public run::Sink, private run::Transactional {
 public:
  TopicSink(const Options& options, const plan::Sink& sink, const Schema& schema,
            const connect::Surroundings& surroundings)
      : options_(options),
        destination_(destination_of(options, sink)),
        run_(surroundings.share ? surroundings.share->run : random_seed()),
        note_delivery_(surroundings.note_delivery),
        outage_(options.server_name(), surroundings),
        producer_(std::in_place, options, Producer::Waiting{outage_, stop_.get_token()}),
        // No schema is registered for a topic that is not there.
        encoder_((producer_->client().reach(options.topics[0]),
                  make_encoder(options, sink, schema, surroundings))) {}

  run::Encoded encode(const Batch& batch) const override { return {.batch = encoder_.encode(batch)}; }

  void write(run::Encoded encoded) override {
    if (encoded.batch.rows == 0) return;
    note_delivery_();
    producer_->send(encoded.batch);
  }

  void tick() override { producer_->serve(); }
  void interrupt() override { stop_.request_stop(); }
  void prepare() override { producer_->flush(); }
  /// Messages are visible as soon as they are acknowledged.
  void commit() override {}
  run::Transactional* transactional() override { return this; }

 private:
  std::string destination() const override { return destination_; }
  bool is_commit_point() const override { return true; }

  std::uint64_t last_delivered(const std::string& job) override {
    producer_.reset();
    return transactions_
        .emplace(options_, transactional_id(job, destination_), run_, outage_, stop_.get_token())
        .last_delivered();
  }

  void deliver(std::uint64_t checkpoint, Results results) override {
    note_delivery_();
    transactions_.value().deliver(checkpoint, results);
  }

  const Options options_;
  const std::string destination_;
  const std::uint64_t run_;
  const std::function<void()> note_delivery_;
  connect::Outage outage_;
  std::stop_source stop_;
  /// None in a run that has checkpoints, where no one would hear what it has to say.
  std::optional<Producer> producer_;
  const MessageEncoder encoder_;
  std::optional<Transactions> transactions_;
};

}  // namespace

// The brokers are no part of it, since their addresses may change while the cluster stays the same.
std::string destination_of(const Options& options, const plan::Sink& sink) {
  return fmt::format(R"(the topic "{}" of the sink "{}")", options.topics[0], sink.name);
}

std::string transactional_id(const std::string& job, const std::string& destination) {
  return fmt::format("{}-{:016x}", job, hash_bytes(destination, 0));
}

std::unique_ptr<run::Sink> open_topic_sink(const Options& options, const plan::Sink& sink,
                                           const Schema& schema, const connect::Surroundings& surroundings) {
  return std::make_unique<TopicSink>(options, sink, schema, surroundings);
}

}  // namespace tenon::kafka
