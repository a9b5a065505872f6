#include "kafka/transactions.h"

#include <fmt/core.h>

#include <charconv>
#include <future>
#include <thread>

#include "base/sleep.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;

/// A producer that has heard nothing for so long is given up.
constexpr std::chrono::seconds longest_silence(45);
/// For failures that are neither an outage nor a clear refusal.
constexpr int most_tries = 6;
/// librdkafka's name for what is left of the transaction's time. With any other it may lose track.
constexpr int rest_of_transaction = -1;

bool is_outage(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT: return true;
    default: return false;
  }
}

bool is_clear_refusal(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE: return true;
    default: return false;
  }
}

std::string_view advice_on(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return ". Checkpoints need the transactional ids and the groups that start with \"tenon-\"";
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return ". Another process runs this job, or the results of one checkpoint take longer than "
             "'properties.transaction.timeout.ms'";
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
      return ". Fewer than three brokers need a lower transaction.state.log.replication.factor";
    default: return "";
  }
}

/// Takes what one of the calls for transactions has returned.
void check_call(const Client& client, rd_kafka_error_t* returned) {
  const Owned<rd_kafka_error_t> error(returned);
  if (!error) return;
  throw RequestFailed(client.without_secrets(rd().rd_kafka_error_string(error.get())),
                      rd().rd_kafka_error_code(error.get()));
}

}  // namespace

Transactions::Transactions(Options options, const std::string& id, std::uint64_t run, connect::Outage& outage,
                           std::stop_token stop)
    : options_(std::move(options)), outage_(outage), stop_(std::move(stop)), run_id_(run) {
  options_.group = id;
  options_.properties["transactional.id"] = id;
  // With this, a group's offset is not given while a transaction that sets it is still being completed.
  options_.properties["isolation.level"] = "read_committed";
}

std::uint64_t Transactions::last_delivered() {
  persist(false, [&] { committed_ = take_over(); });
  return static_cast<std::uint64_t>(std::max<std::int64_t>(committed_.offset, 0));
}

std::uint64_t Transactions::last_run() const {
  const std::string_view digits =
      std::string_view(committed_.metadata).substr(committed_.metadata.rfind(' ') + 1);
  std::uint64_t run = 0;
  std::from_chars(digits.begin(), digits.end(), run, 16);
  return run;
}

void Transactions::deliver(std::uint64_t checkpoint, Results results) {
  const GroupOffsets::Entry marker{static_cast<std::int64_t>(checkpoint),
                                   fmt::format("checkpoint {} run {:016x}", checkpoint, run_id_)};
  persist(true, [&] {
    if (!producer_) {
      const GroupOffsets::Entry found = take_over();
      if (found == marker) return;
      // Kafka forgets the offsets of a group that has been idle for long.
      if (found.offset >= 0 && found != committed_) {
        throw run::Overtaken(fmt::format(
            "the topic \"{}\" has checkpoint {} from another process that runs this job, so this one stops",
            options_.topics[0], found.offset));
      }
    }
    transact(marker, results);
  });
  committed_ = marker;
}

void Transactions::persist(bool waits_out_outage, FunctionRef<void()> attempt) {
  connect::Backoff backoff;
  for (int tries = 0;;) {
    try {
      attempt();
      return outage_.succeeded();
    } catch (const RequestFailed& failure) {
      const bool is_gone = is_outage(failure.code);
      if (is_gone ? !waits_out_outage : is_clear_refusal(failure.code) || ++tries == most_tries) {
        abort_if_possible();
        throw Error(fmt::format("{} takes no transaction: {}{}", options_.server_name(), failure.what(),
                                advice_on(failure.code)));
      }
      if (is_gone) outage_.failed(failure.what());
    } catch (...) {
      abort_if_possible();
      throw;
    }
    producer_.reset();
    if (!sleep_unless_stopped(backoff.next(), stop_)) throw Error("the run was interrupted");
  }
}

GroupOffsets::Entry Transactions::take_over() {
  producer_ = std::make_shared<Producer>(options_, Producer::Waiting{outage_, stop_, longest_silence});
  const Client& client = producer_->client();
  // This call goes on where it has timed out. It is never left behind, or it could shut a later producer out.
  for (const auto since = std::chrono::steady_clock::now();; producer_->endure_silence(since)) {
    Owned<rd_kafka_error_t> error(rd().rd_kafka_init_transactions(client.handle(), whole_ms(200ms)));
    if (error && rd().rd_kafka_error_is_retriable(error.get()) != 0) continue;
    check_call(client, error.release());
    break;
  }
  const auto found = std::make_shared<GroupOffsets::Entry>();
  watch([found, options = options_] { *found = GroupOffsets(options).find_entry({options.topics[0], 0}); });
  return *found;
}

void Transactions::transact(const GroupOffsets::Entry& marker, Results results) {
  const Client& client = producer_->client();
  check_call(client, rd().rd_kafka_begin_transaction(client.handle()));
  try {
    results([&](const run::Encoded& encoded) { producer_->send(encoded.batch); });
    producer_->flush();
  } catch (const RequestFailed& failure) {
    // The messages of a failed transaction are only purged. The next call on it gives the cause.
    if (!is_outage(failure.code)) add_marker(marker);
    throw;
  }
  add_marker(marker);
  watch([producer = producer_] {
    const Client& own = producer->client();
    check_call(own, rd().rd_kafka_commit_transaction(own.handle(), rest_of_transaction));
  });
}

void Transactions::add_marker(const GroupOffsets::Entry& marker) {
  watch([producer = producer_, marker, topic = options_.topics[0], name = options_.group.value()] {
    const Client& client = producer->client();
    const Owned<rd_kafka_consumer_group_metadata_t> group(
        rd().rd_kafka_consumer_group_metadata_new(name.c_str()));
    check_call(client,
               rd().rd_kafka_send_offsets_to_transaction(client.handle(), list_with({topic, 0}, marker).get(),
                                                         group.get(), rest_of_transaction));
  });
}

// An open transaction holds up the topic's readers until it times out, or the job starts again.
void Transactions::abort_if_possible() {
  if (!producer_) return;
  const Owned<rd_kafka_error_t> ignored(
      rd().rd_kafka_abort_transaction(producer_->client().handle(), whole_ms(1s)));
  producer_.reset();
}

void Transactions::watch(std::function<void()> call) {
  std::packaged_task<void()> task(std::move(call));
  std::future<void> outcome = task.get_future();
  std::thread caller(std::move(task));
  try {
    for (const auto since = std::chrono::steady_clock::now();
         outcome.wait_for(50ms) != std::future_status::ready;)
      producer_->endure_silence(since);
  } catch (...) {
    caller.detach();
    producer_.reset();
    throw;
  }
  caller.join();
  outcome.get();
}

}  // namespace tenon::kafka
