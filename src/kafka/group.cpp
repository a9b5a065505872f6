#include "kafka/group.h"

#include <fmt/core.h>

#include "base/names.h"
#include "kafka/client.h"
#include "kafka/sink.h"
#include "kafka/transactions.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;

Options member_options(const plan::Options& stream, const std::string& group,
                       const connect::ScriptFolder& folder) {
  Options options = read_options(stream, Role::stream, folder);
  options.properties["group.id"] = group;
  // Any other might move some of the partitions and say so in parts.
  options.properties["partition.assignment.strategy"] = "range";
  return options;
}

bool refuses_member(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT ||
         code == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL ||
         code == RD_KAFKA_RESP_ERR_INVALID_GROUP_ID || code == RD_KAFKA_RESP_ERR__FATAL;
}

}  // namespace

Spread::Spread(const plan::Options& stream, const connect::Surroundings& surroundings) {
  Options options = read_options(stream, Role::stream, surroundings.folder);
  is_read_whole_ = options.is_read_whole;
  partitioner_ = std::move(options.partitioner);
  topics_ = std::move(options.topics);
}

std::int32_t Spread::partition_of(std::string_view key, std::int32_t count) const {
  const auto place = partitioner_ == "crc32" ? rd().rd_kafka_msg_partitioner_consistent
                                             : rd().rd_kafka_msg_partitioner_murmur2;
  return place(nullptr, key.data(), key.size(), count, nullptr, nullptr);
}

struct PartitionCounter::State {
  Client client;
};

PartitionCounter::PartitionCounter(const plan::Options& stream, const connect::Surroundings& surroundings)
    : state_(new State{{read_options(stream, Role::stream, surroundings.folder), {}}}) {}
PartitionCounter::PartitionCounter(PartitionCounter&&) noexcept = default;
PartitionCounter::~PartitionCounter() = default;

std::int32_t PartitionCounter::count(const std::string& topic) { return state_->client.reach(topic); }

std::optional<std::int32_t> PartitionCounter::recount(const std::string& topic) {
  state_->client.poll();
  try {
    return state_->client.count_partitions(topic, 500ms);
  } catch (const RequestFailed&) {
    return std::nullopt;
  }
}

struct Membership::State {
  explicit State(const Options& options)
      : client(options, {.defaults = {{"enable.auto.commit", "false"},
                                      {"session.timeout.ms", "10000"},
                                      {"heartbeat.interval.ms", "500"}},
                         .on_rebalance = [this](rd_kafka_resp_err_t event,
                                                const rd_kafka_topic_partition_list_t& list) {
                           rebalance(event, list);
                         }}) {}

  // The pipelines read their partitions themselves, so the library is told to fetch none.
  void rebalance(rd_kafka_resp_err_t event, const rd_kafka_topic_partition_list_t& list) {
    is_assigned = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    if (is_assigned || rd().rd_kafka_assignment_lost(client.handle()) != 0) own.clear();
    for (int i = 0; is_assigned && i < list.cnt; ++i) own.insert(list.elems[i].partition);
    const Owned<rd_kafka_topic_partition_list_t> none(rd().rd_kafka_topic_partition_list_new(0));
    rd().rd_kafka_assign(client.handle(), is_assigned ? none.get() : nullptr);
  }

  rd_kafka_resp_err_t poll(std::chrono::milliseconds patience) const {
    client.poll();
    const Owned<rd_kafka_message_t> news(rd().rd_kafka_consumer_poll(client.handle(), whole_ms(patience)));
    return news ? news->err : RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  std::set<std::int32_t> own;
  bool is_assigned = false;
  Client client;
};

Membership::Membership(const plan::Options& stream, const std::string& group,
                       const connect::Surroundings& surroundings) {
  const Options options = member_options(stream, group, surroundings.folder);
  state_ = std::make_unique<State>(options);
  const Owned<rd_kafka_topic_partition_list_t> topics(rd().rd_kafka_topic_partition_list_new(1));
  rd().rd_kafka_topic_partition_list_add(topics.get(), options.topics[0].c_str(), RD_KAFKA_PARTITION_UA);
  const rd_kafka_resp_err_t code = rd().rd_kafka_subscribe(state_->client.handle(), topics.get());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw Error(
        fmt::format("cannot join the group \"{}\": {}", printable(group), state_->client.cause(code)));
}

// The library's own close can hang. This tells the others at once if it can, and else they wait out the
// session.
Membership::~Membership() {
  constexpr int most_polls = 40;
  constexpr int polls_to_send = 4;
  rd().rd_kafka_unsubscribe(state_->client.handle());
  for (int polls = 0; polls < most_polls && state_->is_assigned; ++polls) state_->poll(50ms);
  for (int polls = 0; polls < polls_to_send; ++polls) state_->poll(50ms);
}

const std::set<std::int32_t>& Membership::poll(std::chrono::milliseconds patience) {
  if (const rd_kafka_resp_err_t code = state_->poll(patience); refuses_member(code))
    throw Error("the consumer group refuses this process: " + state_->client.cause(code));
  return state_->own;
}

std::optional<LastCommit> take_over_sink(const plan::Sink& sink, const std::string& job,
                                         const connect::Surroundings& surroundings,
                                         const std::stop_token& stop) {
  const Options options = read_options(sink.options.value(), Role::sink, surroundings.folder);
  connect::Outage outage(options.server_name(), surroundings);
  Transactions transactions(options, transactional_id(job, destination_of(options, sink)), 0, outage, stop);
  const std::uint64_t checkpoint = transactions.last_delivered();
  return checkpoint == 0 ? std::nullopt : std::optional(LastCommit{checkpoint, transactions.last_run()});
}

}  // namespace tenon::kafka
