// Topics, for Flink's connectors kafka and upsert-kafka.

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/names.h"
#include "base/time.h"
#include "flink/refusal.h"
#include "flink/tables.h"
#include "kafka/metadata_columns.h"
#include "kafka/options.h"

namespace tenon::flink {
namespace {

using kafka::Format;

/// The properties that librdkafka and Java's client share, by name and by meaning.
constexpr std::array shared_properties = {"acks",
                                          "auto.offset.reset",
                                          "client.id",
                                          "client.rack",
                                          "compression.type",
                                          "isolation.level",
                                          "linger.ms",
                                          "sasl.jaas.config",
                                          "sasl.mechanism",
                                          "security.protocol",
                                          "ssl.key.password",
                                          "ssl.keystore.location",
                                          "ssl.keystore.password",
                                          "ssl.keystore.type",
                                          "ssl.truststore.location",
                                          "ssl.truststore.password",
                                          "ssl.truststore.type"};

class TopicWriter {
 public:
  TopicWriter(const Endpoint& topic, Script& script) : topic_(topic), script_(script) {
    const kafka::Role role = topic.is_sink ? kafka::Role::sink : kafka::Role::stream;
    kafka::check_option_names(topic.options, role);
    // Whatever says where to connect may be a placeholder, so it stays text, and stand-ins pass the checks.
    plan::Options rest = {{"brokers", {"broker"}}, {"topic", {"topic"}}, {"registry", {"http://registry"}}};
    for (const plan::Option& option : topic.options) {
      const std::string name = kafka::own_name(option.name);
      texts_[name] = joined(option.values, name == "brokers" ? "," : ";");
      const bool is_connection = name == "brokers" || name == "topic" || name.starts_with("registry") ||
                                 name.ends_with("user-info") || kafka::is_property(option);
      if (!is_connection) rest.push_back(option);
    }
    options_ = kafka::read_options(rest, role, {});
  }

  Table run() {
    const kafka::MessageLayout& layout = options_.layout;
    check_reading(topic_, /*is_csv_file=*/false);
    if (layout.appends_changes)
      refuse(topic_.subject, "It has changes = 'append', and Flink can't take a change as a row.");
    if (!layout.reading.nulls.empty() && layout.reading.nulls != std::vector<std::string>{""})
      refuse(topic_.subject, "Flink has no equal of its option nulls.");
    for (const std::string_view name : {kafka::key_column, kafka::headers_column, kafka::timestamp_column}) {
      if (topic_.is_sink && find_field(topic_.columns, name))
        refuse(topic_.subject,
               fmt::format("It has the column {}, and the export writes only keys and values.", name));
    }
    script_.need("flink-sql-connector-kafka");
    if (topic_.is_sink) script_.note(Difference::topic_formats);
    table_.reading = layout.reading;
    table_.has_primary_key = !topic_.primary_key.empty();
    is_upsert_ = table_.has_primary_key && !layout.is_debezium;
    table_.set("connector", is_upsert_ ? "upsert-kafka" : "kafka");
    table_.set("topic", needed("topic"));
    std::string brokers = needed("brokers");
    std::ranges::replace(brokers, ';', ',');
    table_.set("properties.bootstrap.servers", brokers);
    set_properties();
    if (!topic_.is_sink) set_range();
    set_formats();
    return std::move(table_);
  }

 private:
  std::string text(const std::string& name) const { return texts_.contains(name) ? texts_.at(name) : ""; }
  std::string needed(const std::string& name) const {
    if (text(name).empty()) throw UsageError(fmt::format("{} needs the option {}.", topic_.subject, name));
    return text(name);
  }

  void set_properties() {
    for (const auto& [option, value] : texts_) {
      if (!option.starts_with(kafka::property_prefix)) continue;
      const std::string name = option.substr(kafka::property_prefix.size());
      if (std::ranges::count(shared_properties, name) > 0) {
        table_.set(option, value);
      } else if (name == "sasl.mechanisms") {
        table_.set("properties.sasl.mechanism", value);
      } else if (name == "ssl.ca.location") {
        table_.set("properties.ssl.truststore.type", "PEM");
        table_.set("properties.ssl.truststore.location", value);
      } else if (name == "sasl.username") {
        set_login(value);
      } else if (name.starts_with("ssl.") || (name.starts_with("sasl.") && name != "sasl.password")) {
        refuse(topic_.subject, fmt::format("Java's client has no equal of its property {}.", shown(name)));
      } else if (name != "sasl.password") {
        script_.note(fmt::format("librdkafka's property {} is left out.", shown(name)));
      }
    }
  }

  void set_login(const std::string& user) {
    if (user.find_first_of("\"\\") != std::string::npos)
      refuse(topic_.subject, "Its user name has a quote or a backslash.");
    const bool is_plain =
        same_name(text("properties.sasl.mechanism") + text("properties.sasl.mechanisms"), "PLAIN");
    table_.set(
        "properties.sasl.jaas.config",
        fmt::format(
            R"(org.apache.flink.kafka.shaded.org.apache.kafka.common.security.{} required username="{}" password="{}";)",
            is_plain ? "plain.PlainLoginModule" : "scram.ScramLoginModule", user,
            needed("properties.sasl.password")));
  }

  void set_position(const std::string& prefix, const kafka::Position& position) {
    constexpr std::array modes = {"earliest-offset", "latest-offset", "group-offsets", "timestamp",
                                  "specific-offsets"};
    table_.set(prefix + "mode", modes[static_cast<std::size_t>(position.is)]);
    if (position.is == kafka::Position::Is::time)
      table_.set(prefix + "timestamp-millis", std::to_string(position.time_ms));
    if (position.is == kafka::Position::Is::offsets)
      table_.set(prefix + "specific-offsets", text(prefix + "specific-offsets"));
  }

  void set_range() {
    using Is = kafka::Position::Is;
    if (options_.group) table_.set("properties.group.id", *options_.group);
    if (text("properties.isolation.level").empty())
      table_.set("properties.isolation.level", "read_committed");
    if (options_.start.is == Is::group && text("properties.auto.offset.reset").empty())
      table_.set("properties.auto.offset.reset", "earliest");
    if (!is_upsert_) set_position("scan.startup.", options_.start);
    if (is_upsert_ && options_.start.is != Is::earliest)
      refuse(topic_.subject, "It has a PRIMARY KEY, and Flink reads such a topic only from its start.");
    if (options_.stop) set_position("scan.bounded.", *options_.stop);
    if (!is_upsert_ && texts_.contains("discovery_interval"))
      table_.set("scan.topic-partition-discovery.interval",
                 fmt::format("{} ms", options_.discovery_interval.count() / ns_per_ms));
  }

  void set_formats() {
    const kafka::MessageLayout& layout = options_.layout;
    std::vector<std::size_t> all(topic_.columns.size());
    std::iota(all.begin(), all.end(), 0);
    const kafka::Placement placement = kafka::place_columns(layout, topic_.columns, all, topic_.primary_key);
    if (is_upsert_ && !std::ranges::is_permutation(placement.key, topic_.primary_key))
      refuse(topic_.subject, "Its key_fields are not its PRIMARY KEY, and in Flink they must be.");
    const bool is_key_alone = placement.value.size() < all.size();
    if (layout.is_debezium) {
      script_.note(Difference::debezium);
    } else if (!placement.key.empty() && (topic_.is_sink || is_upsert_ || is_key_alone)) {
      const Format format =
          layout.key_format.value_or(placement.key.size() == 1 ? Format::text : Format::json);
      if (!layout.key_format && !topic_.is_sink) {
        script_.note(fmt::format("{} has no key_format, so its keys are taken to be {}.", topic_.subject,
                                 format == Format::text ? "plain text" : "JSON"));
      }
      set_format("key.", format, placement.key_fields);
      std::vector<std::string> names;
      for (const std::size_t column : placement.key) names.push_back(topic_.columns[column].name);
      if (!is_upsert_) table_.set("key.fields", joined(names, ";"));
      if (!layout.key_prefix.empty() && !is_key_alone)
        refuse(topic_.subject,
               "It has a key_prefix, which Flink takes only with value_fields = 'except_key'.");
      if (!layout.key_prefix.empty()) table_.set("key.fields-prefix", layout.key_prefix);
      if (is_key_alone) table_.set("value.fields-include", "EXCEPT_KEY");
    }
    set_format("value.", layout.value_format, placement.value_fields);
    if (layout.value_format == Format::json || layout.value_format == Format::csv)
      table_.text = Table::Text::timestamps;
  }

  void set_format(const std::string& prefix, Format format, const Schema& fields) {
    const bool is_debezium = options_.layout.is_debezium;
    if (format == Format::avro)
      return set_avro(prefix, is_debezium ? "debezium-avro-confluent" : "avro-confluent", fields);
    if (is_debezium) {
      table_.set(prefix + "format", "debezium-json");
      if (!text("json.schema-include").empty())
        table_.set(prefix + "debezium-json.schema-include", text("json.schema-include"));
      return script_.note(Difference::json_keys);
    }
    const Kind kind = fields[0].type.kind();
    if (format == Format::raw || (format == Format::text && kind == Kind::string))
      return table_.set(prefix + "format", "raw");
    if (format == Format::text) {
      if (kind != Kind::integer)
        refuse(topic_.subject,
               "As plain text, Flink spells only strings and integers as Tenon does. Use JSON.");
      // One integer as CSV is its digits.
      return table_.set(prefix + "format", "csv");
    }
    Endpoint part = topic_;
    part.columns = fields;
    set_text_format(
        table_, part, prefix,
        format == Format::csv ? std::optional(table_.reading.separator.value_or(',')) : std::nullopt,
        script_);
  }

  void set_avro(const std::string& prefix, const std::string& format, const Schema& fields) {
    script_.need("flink-sql-avro-confluent-registry");
    script_.note(Difference::avro_times);
    for (const Field& field : fields) {
      if (field.type.is_timestamp() && field.type.precision() > 3)
        refuse(topic_.subject, fmt::format("Flink's Avro has only milliseconds. Declare {} as TIMESTAMP(3).",
                                           shown(field.name)));
    }
    table_.has_zones = false;
    table_.set(prefix + "format", format);
    const auto set = [&](std::string_view name, const std::string& value) {
      if (!value.empty()) table_.set(fmt::format("{}{}.{}", prefix, format, name), value);
    };
    set("url", needed("registry"));
    set("subject", text(prefix == "key." ? "key_subject" : "subject"));
    const std::string login = text("registry_user").empty()
                                  ? text("avro-confluent.basic-auth.user-info")
                                  : text("registry_user") + ":" + text("registry_password");
    set("basic-auth.credentials-source", login.empty() ? "" : "USER_INFO");
    set("basic-auth.user-info", login);
    set("bearer-auth.credentials-source", text("registry_token").empty() ? "" : "STATIC_TOKEN");
    set("bearer-auth.token", text("registry_token"));
    set("ssl.truststore.location", text("registry_ca"));
    set("properties.schema.registry.ssl.truststore.type", text("registry_ca").empty() ? "" : "PEM");
  }

  const Endpoint& topic_;
  Script& script_;
  /// Each option as it was written, under Tenon's name.
  std::map<std::string, std::string> texts_;
  kafka::Options options_;
  bool is_upsert_ = false;
  Table table_;
};

}  // namespace

Table topic_table(const Endpoint& topic, Script& script) { return TopicWriter(topic, script).run(); }

}  // namespace tenon::flink
