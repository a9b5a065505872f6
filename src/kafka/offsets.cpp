#include "kafka/offsets.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "base/sleep.h"
#include "connect/retry.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;
using List = Owned<rd_kafka_topic_partition_list_t>;
using Offsets = std::vector<std::int64_t>;

/// The first request for a group makes the brokers create their topic of offsets.
constexpr std::chrono::seconds least_group_patience(10);

List list_of(std::span<const MessageOrigin> partitions, std::int64_t offset) {
  List list(rd().rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
  for (const MessageOrigin& origin : partitions)
    rd().rd_kafka_topic_partition_list_add(list.get(), origin.topic.c_str(), origin.partition)->offset =
        offset;
  return list;
}

/// In the order of `partitions`, which an answer need not keep.
Offsets offsets_in(const rd_kafka_topic_partition_list_t& list, rd_kafka_resp_err_t code,
                   const Client& client, std::span<const MessageOrigin> partitions) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw RequestFailed(client.cause(code), code);
  std::map<std::pair<std::string_view, std::int32_t>, std::int64_t> found;
  for (const rd_kafka_topic_partition_t& entry : std::span(list.elems, static_cast<std::size_t>(list.cnt))) {
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR) throw RequestFailed(client.cause(entry.err), entry.err);
    found[{entry.topic, entry.partition}] = entry.offset;
  }
  Offsets offsets;
  for (const MessageOrigin& origin : partitions) offsets.push_back(found[{origin.topic, origin.partition}]);
  return offsets;
}

/// The time may be one of the two ends. An offset is negative where no message is as late.
Offsets offsets_at(Client& client, std::span<const MessageOrigin> partitions, std::int64_t time_ms,
                   std::chrono::nanoseconds patience) {
  const List list = list_of(partitions, time_ms);
  const rd_kafka_resp_err_t code =
      rd().rd_kafka_offsets_for_times(client.handle(), list.get(), whole_ms(patience));
  Offsets offsets = offsets_in(*list, code, client, partitions);
  if (time_ms < 0 && std::ranges::min(offsets) < 0) throw RequestFailed("a partition has no leader");
  return offsets;
}

class RangeFinder {
 public:
  explicit RangeFinder(const Options& options) : options_(options), client_(options, {}) {
    for (const std::string& topic : options.topics) {
      for (std::int32_t i = 0, count = client_.reach(topic); i < count; ++i)
        partitions_.push_back({topic, i});
    }
  }

  std::vector<Range> run() {
    first_ = at_time(RD_KAFKA_OFFSET_BEGINNING);
    ends_ = at_time(RD_KAFKA_OFFSET_END);
    const Offsets starts = at(options_.start, false);
    const Offsets stops = options_.stop ? at(*options_.stop, true) : Offsets{};
    std::vector<Range> ranges;
    for (std::size_t i = 0; i < partitions_.size(); ++i) {
      if (options_.only_partition.value_or(partitions_[i].partition) != partitions_[i].partition) continue;
      ranges.push_back({partitions_[i], starts[i], ends_[i]});
      if (options_.stop) ranges.back().stop = stops[i];
    }
    return ranges;
  }

 private:
  /// A topic that was just made has no leaders for a moment.
  Offsets at_time(std::int64_t time_ms) {
    const auto deadline = std::chrono::steady_clock::now() + options_.connect_timeout;
    for (connect::Backoff backoff(20ms, 500ms);; sleep_unless_stopped(backoff.next(), {})) {
      try {
        return offsets_at(client_, partitions_, time_ms, options_.connect_timeout);
      } catch (const RequestFailed&) {
        client_.poll();
        if (std::chrono::steady_clock::now() < deadline) continue;
        if (client_.trouble_count() == 0) throw;
        throw RequestFailed(client_.cause(RD_KAFKA_RESP_ERR__TRANSPORT));
      }
    }
  }

  Offsets at(const Position& position, bool is_stop) {
    if (position.is == Position::Is::earliest) return first_;
    if (position.is == Position::Is::latest) return ends_;
    Offsets offsets(partitions_.size(), RD_KAFKA_OFFSET_INVALID);
    if (position.is == Position::Is::time) {
      offsets = at_time(position.time_ms);
    } else if (options_.group) {
      offsets = GroupOffsets(options_).find(partitions_);
    }
    for (const auto& [partition, offset] : position.offsets) {
      if (std::cmp_greater_equal(partition, offsets.size()))
        throw Error(fmt::format("the topic \"{}\" has no partition {}", options_.topics[0], partition));
      offsets[static_cast<std::size_t>(partition)] = offset;
    }
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (offsets[i] < 0)
        offsets[i] = is_stop || position.is == Position::Is::time ? ends_[i] : without_offset(i);
    }
    return offsets;
  }

  std::int64_t without_offset(std::size_t i) const {
    const std::optional<Position::Is> reset = offset_reset(options_, "earliest");
    if (!reset)
      throw Error(fmt::format("there is no offset to start from in {}", partition_name(partitions_[i])));
    return reset == Position::Is::latest ? ends_[i] : first_[i];
  }

  const Options& options_;
  Client client_;
  std::vector<MessageOrigin> partitions_;
  Offsets first_;
  Offsets ends_;
};

}  // namespace

std::string partition_name(const MessageOrigin& origin) {
  return fmt::format("{}/{}", origin.topic, origin.partition);
}

std::vector<Range> find_ranges(const Options& options) {
  try {
    return RangeFinder(options).run();
  } catch (const RequestFailed& failure) {
    throw Error(fmt::format("{} does not give its offsets: {}", options.server_name(), failure.what()));
  }
}

Offsets end_offsets(Client& client, std::span<const MessageOrigin> partitions,
                    std::chrono::nanoseconds patience) {
  return offsets_at(client, partitions, RD_KAFKA_OFFSET_END, patience);
}

std::optional<Position::Is> offset_reset(const Options& options, const std::string& by_default) {
  const auto given = options.properties.find("auto.offset.reset");
  const std::string choice = given == options.properties.end() ? by_default : lower_case(given->second);
  if (choice == "error") return std::nullopt;
  return choice == "latest" || choice == "largest" || choice == "end" ? Position::Is::latest
                                                                      : Position::Is::earliest;
}

List list_with(const MessageOrigin& partition, const GroupOffsets::Entry& entry) {
  List list = list_of({&partition, 1}, entry.offset);
  // The list frees it.
  list->elems[0].metadata = rd().rd_kafka_mem_malloc(nullptr, entry.metadata.size());
  list->elems[0].metadata_size =
      entry.metadata.copy(static_cast<char*>(list->elems[0].metadata), entry.metadata.size());
  return list;
}

GroupOffsets::GroupOffsets(const Options& options)
    : group_(options.group.value()),
      patience_(std::clamp<std::chrono::nanoseconds>(options.connect_timeout, least_group_patience, 1min)),
      client_(options,
              {.defaults = {{"group.id", group_},
                            {"enable.auto.commit", "false"},
                            // The client can't be destroyed until a commit has ended by one of these.
                            {"session.timeout.ms", std::to_string(whole_ms(patience_))},
                            {"socket.timeout.ms", std::to_string(whole_ms(patience_))}}}) {}

Offsets GroupOffsets::fill(rd_kafka_topic_partition_list_t& list, std::span<const MessageOrigin> partitions) {
  const rd_kafka_resp_err_t code = rd().rd_kafka_committed(client_.handle(), &list, whole_ms(patience_));
  return offsets_in(list, code, client_, partitions);
}

Offsets GroupOffsets::find(std::span<const MessageOrigin> partitions) {
  return fill(*list_of(partitions, RD_KAFKA_OFFSET_INVALID), partitions);
}

GroupOffsets::Entry GroupOffsets::find_entry(const MessageOrigin& partition) {
  const List list = list_of({&partition, 1}, RD_KAFKA_OFFSET_INVALID);
  Entry entry{fill(*list, {&partition, 1})[0]};
  if (const rd_kafka_topic_partition_t& found = list->elems[0]; found.metadata != nullptr)
    entry.metadata.assign(static_cast<const char*>(found.metadata), found.metadata_size);
  return entry;
}

void GroupOffsets::commit(std::span<const MessageOrigin> partitions, std::span<const std::int64_t> next) {
  const List list = list_of(partitions, RD_KAFKA_OFFSET_INVALID);
  for (std::size_t i = 0; i < next.size(); ++i) list->elems[i].offset = next[i];
  const Owned<rd_kafka_queue_t> replies(rd().rd_kafka_queue_new(client_.handle()));
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  for (connect::Backoff backoff(20ms, 500ms);; sleep_unless_stopped(backoff.next(), {})) {
    rd_kafka_resp_err_t code =
        rd().rd_kafka_commit_queue(client_.handle(), list.get(), replies.get(), nullptr, nullptr);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      const Owned<rd_kafka_event_t> reply(rd().rd_kafka_queue_poll(replies.get(), whole_ms(patience_)));
      code = reply ? rd().rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    const bool may_pass =
        code == RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS || code == RD_KAFKA_RESP_ERR_NOT_COORDINATOR ||
        code == RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE || code == RD_KAFKA_RESP_ERR__TRANSPORT;
    if (may_pass && std::chrono::steady_clock::now() < deadline) continue;
    client_.poll();
    throw RequestFailed(fmt::format("not committed for the group \"{}\": {}", printable(group_),
                                    code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID
                                        ? "other consumers are in that group"
                                        : client_.cause(code)));
  }
}

}  // namespace tenon::kafka
