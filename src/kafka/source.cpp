#include "kafka/source.h"

#include "kafka/bookmarks.h"
#include "kafka/consumer.h"
#include "kafka/group_reporter.h"
#include "kafka/message_decoder.h"

namespace tenon::kafka {
namespace {

std::vector<Range> ranges_of(const std::vector<Beginning>& beginnings) {
  std::vector<Range> ranges;
  for (const Beginning& beginning : beginnings) ranges.push_back(beginning.range);
  return ranges;
}

/// What the partitions of one stream share.
struct Stream {
  Stream(const Options& options, const plan::Source& source, const run::Wanted& wanted,
         const connect::Surroundings& surroundings)
      : gives_positions(wanted.resumption.has_value()),
        decoder(options.layout, source, wanted),
        beginnings(find_beginnings(options, wanted.resumption.value_or(run::Resumption{}), surroundings)),
        consumer(options, ranges_of(beginnings), {decoder.needs_keys(), decoder.needs_headers()},
                 surroundings) {
    if (gives_positions && options.group) reporter.emplace(options, surroundings);
  }

  /// Of the consumer's feeds, in their order.
  Beginning next_beginning(const Consumer::Feed& feed) {
    return feeds_begun < beginnings.size() ? beginnings[feeds_begun++] : Beginning(Consumer::range(feed));
  }

  const bool gives_positions;
  const MessageDecoder decoder;
  const std::vector<Beginning> beginnings;
  std::size_t feeds_begun = 0;
  Consumer consumer;
  std::optional<GroupReporter> reporter;
};

class TopicPartition final : public run::Partition {
 public:
  TopicPartition(std::shared_ptr<Stream> stream, Consumer::Feed& feed)
      : stream_(std::move(stream)),
        feed_(feed),
        range_(Consumer::range(feed)),
        name_(partition_name(range_.origin)),
        beginning_(stream_->next_beginning(feed)),
        place_(beginning_.place) {}
  ~TopicPartition() override { stream_->consumer.on_arrival(feed_, nullptr); }

  const std::string& name() const override { return name_; }

  std::uint64_t size_hint() const override {
    constexpr std::uint64_t guessed_message_bytes = 100;
    if (!range_.stop || *range_.stop <= range_.start) return 0;
    return static_cast<std::uint64_t>(*range_.stop - range_.start) * guessed_message_bytes;
  }

  run::Read read(std::size_t /*bytes*/) override {
    Consumer::Fetched fetched = stream_->consumer.read(feed_);
    const bool has_messages = !fetched.messages.list.empty();
    run::Read read{.supply = fetched.supply, .is_live = fetched.is_live};
    // Markers of transactions move the position too, and an empty block carries it. Else they would show as
    // lag, and as messages that were deleted unread.
    if (stream_->gives_positions && (has_messages || fetched.next > place_.next)) {
      if (has_messages) {
        place_.note_read(fetched.messages);
        has_given_live_rows_ = fetched.is_live;
      }
      place_.next = fetched.next;
      read.position = place_.position();
      read.is_live = has_given_live_rows_;
    }
    if (has_messages || read.position)
      read.block = std::make_unique<Block>(*this, std::move(fetched.messages));
    return read;
  }

  void on_arrival(const std::function<void()>& wake) override { stream_->consumer.on_arrival(feed_, wake); }
  void commit() override { stream_->consumer.commit(feed_); }
  run::Start start() const override { return {beginning_.place.position(), beginning_.bookmark}; }
  void note_checkpoint(std::string_view position) override {
    if (stream_->reporter) stream_->reporter->report(range_.origin, Place::from_position(position).next);
  }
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
  const Beginning beginning_;
  Place place_;
  bool has_given_live_rows_ = false;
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
