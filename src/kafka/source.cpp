#include "kafka/source.h"

#include "kafka/consumer.h"
#include "kafka/message_decoder.h"

namespace tenon::kafka {
namespace {

/// What the partitions of one stream share.
struct Stream {
  Stream(const Options& options, const plan::Source& source, const run::Wanted& wanted,
         const connect::Surroundings& surroundings)
      : decoder(options.layout, source, wanted),
        consumer(options, find_ranges(options), {decoder.needs_keys(), decoder.needs_headers()},
                 surroundings) {}

  const MessageDecoder decoder;
  Consumer consumer;
};

class TopicPartition final : public run::Partition {
 public:
  TopicPartition(std::shared_ptr<Stream> stream, Consumer::Feed& feed)
      : stream_(std::move(stream)),
        feed_(feed),
        range_(Consumer::range(feed)),
        name_(partition_name(range_.origin)) {}
  ~TopicPartition() override { stream_->consumer.on_arrival(feed_, nullptr); }

  const std::string& name() const override { return name_; }

  std::uint64_t size_hint() const override {
    constexpr std::uint64_t guessed_message_bytes = 100;
    if (!range_.stop || *range_.stop <= range_.start) return 0;
    return static_cast<std::uint64_t>(*range_.stop - range_.start) * guessed_message_bytes;
  }

  run::Read read(std::size_t /*bytes*/) override {
    Consumer::Fetched fetched = stream_->consumer.read(feed_);
    run::Read read{.supply = fetched.supply, .is_live = fetched.is_live};
    if (!fetched.messages.list.empty())
      read.block = std::make_unique<Block>(*this, std::move(fetched.messages));
    return read;
  }

  void on_arrival(const std::function<void()>& wake) override { stream_->consumer.on_arrival(feed_, wake); }
  void commit() override { stream_->consumer.commit(feed_); }
  run::PartitionHealth health() const override { return stream_->consumer.health(feed_); }
  std::string record_as_json(std::string_view text) const override {
    return stream_->decoder.record_as_json(text);
  }

 private:
  class Block final : public run::Block {
   public:
    Block(const TopicPartition& partition, Messages messages)
        : partition_(partition), messages_(std::move(messages)) {}

    run::Decoded decode() override {
      const Messages messages = std::move(messages_);
      return partition_.stream_->decoder.decode(messages, partition_.range_.origin, partition_.name_);
    }

   private:
    const TopicPartition& partition_;
    Messages messages_;
  };

  std::shared_ptr<Stream> stream_;
  Consumer::Feed& feed_;
  const Range& range_;
  std::string name_;
};

}  // namespace

run::OpenSource open_topics(const Options& options, const plan::Source& source, const run::Wanted& wanted,
                            const connect::Surroundings& surroundings) {
  const auto new_partitions = [stream = std::make_shared<Stream>(options, source, wanted, surroundings)] {
    run::Partitions partitions;
    for (Consumer::Feed* feed : stream->consumer.new_feeds())
      partitions.push_back(std::make_unique<TopicPartition>(stream, *feed));
    return partitions;
  };
  run::OpenSource opened{new_partitions()};
  if (!options.stop) opened.newcomers = new_partitions;
  return opened;
}

}  // namespace tenon::kafka
