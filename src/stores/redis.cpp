// Lookups in Redis: a key holds a string of JSON, or a hash with a field for each column.

#include "stores/redis.h"

#include "base/names.h"
#include "connect/option_values.h"
#include "stores/asked_only.h"
#include "stores/asker.h"
#include "stores/key_template.h"
#include "stores/options.h"
#include "stores/records.h"
#include "stores/redis_connection.h"

namespace tenon::stores {
namespace {

constexpr plan::Asking default_asking = {.batch_size = 1000, .concurrency = 2};

const plan::Option& key_option(const plan::Options& options) {
  return required(options, {"key"}, "key = 'customer:{id}'");
}

bool holds_hashes(const plan::Options& options) {
  const plan::Option* format = connect::find_option(options, "format");
  if (format == nullptr || same_name(connect::only_value(*format), "json")) return false;
  if (!same_name(connect::only_value(*format), "hash")) connect::refuse_value(*format, "'json' or 'hash'");
  return true;
}

struct Keyspace {
  RedisAddress address;
  KeyTemplate key;
  bool holds_hashes = false;
  /// The columns that are wanted.
  Schema fields;
  std::chrono::nanoseconds timeout;
};

class RedisAsker final : public Asker {
 public:
  RedisAsker(const Keyspace& keyspace, const std::stop_token& stop)
      : keyspace_(keyspace), connection_(keyspace.address, keyspace.timeout, stop) {}

  void ask(const Batch& keys, std::span<run::Answer> answers) override {
    // Not MGET, which takes a key of the wrong type for a missing one.
    for (std::size_t row = 0; row < keys.rows; ++row) {
      connection_.send(
          {keyspace_.holds_hashes ? "HGETALL" : "GET",
           keyspace_.key.fill(keys, row, [](std::string_view text) { return std::string(text); })});
    }
    for (run::Answer& answer : answers) answer = answer_of(connection_.receive());
  }

 private:
  run::Answer answer_of(const RedisReply& reply) {
    if (reply.error && reply.error->starts_with("WRONGTYPE")) {
      return {.failure = keyspace_.holds_hashes
                             ? "its value in Redis is no hash. For JSON, set format = 'json'"
                             : "its value in Redis is no string. For hashes, set format = 'hash'"};
    }
    if (reply.error || reply.texts.empty()) return {.failure = reply.error};
    if (keyspace_.holds_hashes) return {record_of(reply.texts)};
    try {
      return {records_in(reply.texts.front())};
    } catch (const Failure& failure) {
      return {.failure = failure.what()};
    }
  }

  std::string record_of(const std::vector<std::string>& names_and_values) {
    for (std::size_t i = 0; i + 1 < names_and_values.size(); i += 2) {
      if (find_field(keyspace_.fields, names_and_values[i]))
        writer_.add_text(RecordWriter::label(names_and_values[i]), names_and_values[i + 1]);
    }
    return std::string(writer_.finish());
  }

  const Keyspace keyspace_;
  RedisConnection connection_;
  RecordWriter writer_;
};

class RedisConnector final : public AskedOnly {
 public:
  explicit RedisConnector(const connect::Surroundings& surroundings) : AskedOnly("Redis", surroundings) {}

  std::unique_ptr<run::Store> open_store(const plan::Lookup& lookup,
                                         const std::vector<bool>& columns) override {
    const plan::Options& options = lookup.store.options.value();
    Keyspace keyspace{RedisAddress(options),
                      KeyTemplate(key_option(options), lookup),
                      holds_hashes(options),
                      {},
                      std::chrono::nanoseconds(lookup.asking.timeout_ns)};
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (columns[column]) keyspace.fields.push_back(lookup.store.columns[column].field);
    }
    return make_store(lookup, columns, server_, surroundings_, [keyspace](const std::stop_token& stop) {
      return std::make_unique<RedisAsker>(keyspace, stop);
    });
  }

 private:
  plan::Store describe_store(const plan::Options& options, const Schema& declared) override {
    check_input_names(options, "Redis", {"url", "key", "format", "user", "username", "password"});
    plan::Store store{holds_hashes(options) ? "Redis for hashes" : "Redis for JSON",
                      KeyTemplate(key_option(options), declared).columns(),
                      asking_in(options, default_asking)};
    try {
      const RedisConnection proves_access(RedisAddress(options),
                                          std::chrono::nanoseconds(default_asking.timeout_ns), {});
    } catch (const Failure& failure) {
      throw plan::OptionError(blamed_for(failure.what(), options), failure.what());
    }
    return store;
  }
};

}  // namespace

std::unique_ptr<connect::Connector> make_redis_connector(const connect::Surroundings& surroundings) {
  return std::make_unique<RedisConnector>(surroundings);
}

}  // namespace tenon::stores
