#include "kafka/connector.h"

#include <algorithm>
#include <numeric>

#include "base/names.h"
#include "connect/option_values.h"
#include "kafka/client.h"
#include "kafka/description.h"
#include "kafka/inference.h"
#include "kafka/sink.h"
#include "kafka/source.h"

namespace tenon::kafka {
namespace {

bool is_kafka(std::string_view connector) { return connector == "kafka" || connector == "upsert-kafka"; }

class KafkaConnector final : public connect::Connector {
 public:
  KafkaConnector(bool is_upsert, connect::Surroundings surroundings)
      : is_upsert_(is_upsert), surroundings_(std::move(surroundings)) {}

  /// With declared columns it asks no server, so that a script can be checked and explained anywhere.
  plan::InputDescription describe_input(const plan::Options& written, const Schema& declared) override {
    const Options options = checked(written, Role::stream);
    Schema columns = declared.empty() ? inferred(written, options) : declared;
    if (!options.layout.key_fields.empty()) check_key_fields(options.layout, columns);
    return describe_topic(options.layout, std::move(columns),
                          {.is_upsert = is_upsert_, .is_endless = !options.stop});
  }

  void check_sink(const plan::Options& written, bool has_primary_key) override {
    const Options options = checked(written, Role::sink);
    check_upsert_has_key(is_upsert_, has_primary_key);
    if (has_primary_key && !options.layout.key_fields.empty())
      throw plan::OptionError("connector", "the PRIMARY KEY is this sink's key, so it takes no key_fields");
  }

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override {
    Options options = checked(source.options.value(), Role::stream);
    if (surroundings_.share && options.is_read_whole) options.group.reset();
    if (surroundings_.share && !options.is_read_whole) {
      options.only_partition = surroundings_.share->partition;
      options.discovery_interval = {};
    }
    return open_topics(options, source, wanted, surroundings_);
  }

  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override {
    return open_topic_sink(checked(sink.options.value(), Role::sink), sink, schema, surroundings_);
  }

 private:
  Options checked(const plan::Options& written, Role role) const {
    Options options = read_options(written, role, surroundings_.folder);
    Client::check(options);
    return options;
  }

  /// Without them the key is the primary key, which is not known yet.
  static void check_key_fields(const MessageLayout& layout, const Schema& columns) {
    std::vector<std::size_t> all(columns.size());
    std::iota(all.begin(), all.end(), 0);
    place_columns(layout, columns, all, {});
  }

  /// A script that is planned again must find the same columns.
  const Schema& inferred(const plan::Options& written, const Options& options) {
    const auto known = std::ranges::find(inferred_, written, [](const auto& entry) { return entry.first; });
    if (known != inferred_.end()) return known->second;
    return inferred_.emplace_back(written, infer_topic_columns(options, surroundings_)).second;
  }

  bool is_upsert_;
  connect::Surroundings surroundings_;
  std::vector<std::pair<plan::Options, Schema>> inferred_;
};

}  // namespace

bool names_topics(const plan::Options& options) {
  const plan::Option* connector = connect::find_option(options, "connector");
  return connector != nullptr && is_kafka(lower_case(connect::only_value(*connector)));
}

std::unique_ptr<connect::Connector> make_connector(std::string_view name,
                                                   const connect::Surroundings& surroundings) {
  if (!is_kafka(name)) return nullptr;
  return std::make_unique<KafkaConnector>(name == "upsert-kafka", surroundings);
}

}  // namespace tenon::kafka
