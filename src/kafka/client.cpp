#include "kafka/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/names.h"
#include "base/secrets.h"

namespace tenon::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Reason = std::array<char, 512>;

constexpr int first_version_with_sound_scram = 0x020601ff;

Owned<rd_kafka_conf_t> configure(const Options& options, Properties properties) {
  properties.insert({{"client.id", "tenon"},
                     {"allow.auto.create.topics", "false"},
                     {"socket.nagle.disable", "true"},
                     {"socket.keepalive.enable", "true"},
                     {"reconnect.backoff.max.ms", "1000"}});
  Owned<rd_kafka_conf_t> settings(rd().rd_kafka_conf_new());
  for (const Properties* layer : {&std::as_const(properties), &options.properties}) {
    for (const auto& [name, value] : *layer) {
      Reason reason{};
      const auto result =
          rd().rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(), reason.data(), reason.size());
      if (result == RD_KAFKA_CONF_OK) continue;
      const bool may_show = result == RD_KAFKA_CONF_UNKNOWN || secrets_in(name, value).empty();
      throw plan::OptionError(
          std::string(property_prefix) + name,
          fmt::format("librdkafka refuses the property {}: {}", printable(name),
                      may_show ? printable(reason.data(), 300) : "its value is not valid"));
    }
  }
  return settings;
}

bool is_refusal(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
}

bool is_local(rd_kafka_resp_err_t code) { return code < RD_KAFKA_RESP_ERR_UNKNOWN; }

}  // namespace

int whole_ms(std::chrono::nanoseconds span) {
  return static_cast<int>(
      std::chrono::ceil<std::chrono::milliseconds>(std::min<std::chrono::nanoseconds>(span, 24h)).count());
}

void Client::check(const Options& options) { configure(options, {}); }

Client::Client(const Options& options, Setup setup) : options_(options), setup_(std::move(setup)) {
  Owned<rd_kafka_conf_t> settings = configure(options, setup_.defaults);
  rd().rd_kafka_conf_set_opaque(settings.get(), this);
  // What matters in its log also comes as an error, and is told in Tenon's words.
  rd().rd_kafka_conf_set_log_cb(settings.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  rd().rd_kafka_conf_set_error_cb(settings.get(), [](rd_kafka_t*, int code, const char* reason, void* self) {
    static_cast<Client*>(self)->note_trouble(static_cast<rd_kafka_resp_err_t>(code), reason);
  });
  if (setup_.on_delivery) {
    rd().rd_kafka_conf_set_dr_msg_cb(settings.get(),
                                     [](rd_kafka_t*, const rd_kafka_message_t* report, void* self) {
                                       static_cast<Client*>(self)->setup_.on_delivery(*report);
                                     });
  }
  if (setup_.on_rebalance) {
    rd().rd_kafka_conf_set_rebalance_cb(
        settings.get(), [](rd_kafka_t*, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* list,
                           void* self) { static_cast<Client*>(self)->setup_.on_rebalance(event, *list); });
  }
  Reason reason{};
  rd_kafka_conf_t* const given = settings.release();
  handle_.reset(rd().rd_kafka_new(setup_.type, given, reason.data(), reason.size()));
  if (!handle_) {
    // It takes the settings only if it succeeds.
    settings.reset(given);
    throw UsageError(
        fmt::format("{} can't be set up: {}", options.server_name(), without_secrets(reason.data())));
  }
  for (const std::string& name : options.topics) {
    topics_[name].reset(rd().rd_kafka_topic_new(handle(), name.c_str(), nullptr));
    if (!topics_[name])
      throw UsageError(
          fmt::format("{} can't be set up: {}", options.server_name(), cause(rd().rd_kafka_last_error())));
  }
}

std::string Client::without_secrets(std::string text) const {
  for (const auto& [name, value] : options_.properties) {
    for (const std::string_view secret : secrets_in(name, value)) hide(text, secret, "***");
  }
  return printable(text, 400);
}

void Client::note_trouble(rd_kafka_resp_err_t code, const char* reason) {
  const std::lock_guard lock(mutex_);
  ++trouble_count_;
  // That all brokers are down follows from the error before it, and says less.
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && !trouble_.empty()) return;
  trouble_code_ = code;
  trouble_ = reason;
  trouble_ = without_secrets(trouble_.substr(0, trouble_.rfind(" (after ")));
}

void Client::poll(std::chrono::nanoseconds patience) const {
  rd().rd_kafka_poll(handle(), whole_ms(patience));
}

std::uint64_t Client::trouble_count() const {
  const std::lock_guard lock(mutex_);
  return trouble_count_;
}

void Client::forget_trouble() {
  const std::lock_guard lock(mutex_);
  trouble_code_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  trouble_.clear();
}

std::string Client::cause(rd_kafka_resp_err_t code) const {
  const std::lock_guard lock(mutex_);
  if (is_local(code) && !trouble_.empty()) return trouble_;
  const bool is_silent = code == RD_KAFKA_RESP_ERR__TIMED_OUT || code == RD_KAFKA_RESP_ERR__TRANSPORT;
  return is_silent ? "it does not answer" : rd().rd_kafka_err2str(code);
}

std::pair<rd_kafka_resp_err_t, std::int32_t> Client::ask_for_topic(const std::string& name,
                                                                   std::chrono::nanoseconds patience) const {
  const rd_kafka_metadata_t* answer = nullptr;
  const rd_kafka_resp_err_t code =
      rd().rd_kafka_metadata(handle(), 0, topic(name), &answer, whole_ms(patience));
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return {code, 0};
  const Owned<const rd_kafka_metadata_t> metadata(answer);
  if (metadata->topic_cnt != 1) return {RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, 0};
  return {metadata->topics[0].err, metadata->topics[0].partition_cnt};
}

std::int32_t Client::count_partitions(const std::string& topic, std::chrono::nanoseconds patience) {
  const auto [code, count] = ask_for_topic(topic, patience);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw RequestFailed(cause(code));
  return count;
}

std::int32_t Client::reach(const std::string& topic) {
  const auto creation = options_.properties.find("allow.auto.create.topics");
  const bool may_be_created = creation != options_.properties.end() && same_name(creation->second, "true");
  const Clock::time_point deadline = Clock::now() + options_.connect_timeout;
  // A request can't be woken by an error, so the first are short, and later ones suit a slow link.
  for (std::chrono::nanoseconds patience = 200ms;; patience += patience / 2) {
    const auto [code, count] = ask_for_topic(
        topic, std::min(patience, std::max<std::chrono::nanoseconds>(deadline - Clock::now(), 1ms)));
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && count > 0) {
      poll();
      forget_trouble();
      return count;
    }
    poll();
    const bool may_pass = is_local(code) || code == RD_KAFKA_RESP_ERR_NO_ERROR ||
                          code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
                          (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && may_be_created);
    if (!may_pass || is_refusal(trouble_code_) || Clock::now() >= deadline) fail_to_reach(topic, code);
    std::this_thread::sleep_for(20ms);
  }
}

void Client::fail_to_reach(const std::string& topic, rd_kafka_resp_err_t code) const {
  const std::string at = printable(options_.properties.at("bootstrap.servers"), 200);
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
    throw Error(fmt::format("Kafka at {} has no topic \"{}\"", at, topic));
  if (!is_local(code))
    throw Error(fmt::format("Kafka at {} refuses the topic \"{}\": {}", at, topic, cause(code)));
  if (trouble_code_ == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    const bool may_be_library = trouble_.find("SCRAM") != std::string::npos &&
                                rd().rd_kafka_version() < first_version_with_sound_scram;
    throw Error(fmt::format(
        "Kafka at {} refuses the login: {}{}", at, trouble_,
        may_be_library ? ". If the password is right: SCRAM with Kafka 4 needs librdkafka 2.6.1" : ""));
  }
  throw Error(fmt::format("Kafka at {} is out of reach: {}", at, cause(code)));
}

}  // namespace tenon::kafka
