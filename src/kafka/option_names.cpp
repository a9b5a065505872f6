#include "kafka/option_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/names.h"
#include "connect/option_values.h"
#include "kafka/properties.h"

namespace tenon::kafka {
namespace {

using namespace std::string_view_literals;

constexpr auto flink_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"properties.bootstrap.servers", "brokers"},
    {"properties.group.id", "group"},
    {"value.format", "format"},
    {"key.format", "key_format"},
    {"key.fields", "key_fields"},
    {"key.fields-prefix", "key_prefix"},
    {"value.fields-include", "value_fields"},
    {"scan.startup.mode", "start"},
    {"scan.bounded.mode", "bounded"},
    {"scan.topic-partition-discovery.interval", "discovery_interval"},
    {"key.avro-confluent.subject", "key_subject"},
    {"avro-confluent.subject", "subject"},
    {"avro-confluent.url", "registry"},
    {"avro-confluent.schema-registry.url", "registry"},
    {"avro-confluent.bearer-auth.token", "registry_token"},
    {"avro-confluent.ssl.truststore.location", "registry_ca"},
    {"csv.field-delimiter", "separator"},
    {"csv.null-literal", "nulls"},
});

/// Flink's options that change nothing here, if they have one of these values, or any if there are none.
struct Tolerated {
  std::string_view name;
  std::string_view values;
  std::string_view advice;
};

constexpr std::string_view for_bad_rows =
    "To go on after a bad message, pass --on-error skip or --dead-letter";
constexpr auto tolerated = std::to_array<Tolerated>({
    {"avro-confluent.basic-auth.credentials-source"},
    {"avro-confluent.bearer-auth.credentials-source"},
    {"csv.ignore-parse-errors", "false", for_bad_rows},
    {"json.fail-on-missing-field", "false", "A field that is missing is NULL"},
    {"json.ignore-parse-errors", "false", for_bad_rows},
    {"json.schema-include"},
    {"json.timestamp-format.standard"},
    {"scan.parallelism"},
    {"sink.delivery-guarantee", "at-least-once none", "For exactly once, leave it out and pass --checkpoint"},
    {"sink.parallelism"},
    {"sink.partitioner", "default", "Keys are placed as by Java's producer"},
});

constexpr std::array shared_names = {
    "connector"sv,      "brokers"sv,           "topic"sv,
    "format"sv,         "key_format"sv,        "key_fields"sv,
    "key_prefix"sv,     "value_fields"sv,      "registry"sv,
    "registry_user"sv,  "registry_password"sv, "avro-confluent.basic-auth.user-info"sv,
    "registry_token"sv, "registry_ca"sv,       "subject"sv,
    "key_subject"sv,    "separator"sv,         "connect_timeout"sv};
constexpr std::array stream_names = {"group"sv,
                                     "start"sv,
                                     "bounded"sv,
                                     "changes"sv,
                                     "discovery_interval"sv,
                                     "read_whole"sv,
                                     "partitioner"sv,
                                     "nulls"sv,
                                     "time_unit"sv,
                                     "time_zone"sv,
                                     "date_order"sv,
                                     "quote"sv,
                                     "decimal_separator"sv,
                                     "scan.startup.timestamp-millis"sv,
                                     "scan.startup.specific-offsets"sv,
                                     "scan.bounded.timestamp-millis"sv,
                                     "scan.bounded.specific-offsets"sv};

void check_tolerated(const plan::Option& option, const Tolerated& rule) {
  const std::string value = lower_case(connect::only_value(option));
  if (rule.values.empty() || fmt::format(" {} ", rule.values).find(' ' + value + ' ') != std::string::npos)
    return;
  throw plan::OptionError(option.name,
                          fmt::format("{} can't be '{}'. {}", option.name, printable(value), rule.advice));
}

}  // namespace

std::string own_name(const std::string& written) {
  // Flink has each option of a format also after `key.` and `value.`, and under Debezium's name.
  std::string_view bare = written;
  for (const std::string_view prefix : {"key.", "value.", "debezium-"}) {
    if (bare.starts_with(prefix) && bare.find('.', prefix.size()) != std::string_view::npos)
      bare.remove_prefix(prefix.size());
  }
  for (const std::string_view name : {std::string_view(written), bare}) {
    for (const auto& [flink, own] : flink_names) {
      if (name == flink) return std::string(own);
    }
  }
  return std::string(bare);
}

bool is_property(const plan::Option& option) {
  return option.name.starts_with(property_prefix) && own_name(option.name) == option.name;
}

void check_option_names(const plan::Options& options, Role role) {
  std::vector<std::string> known(shared_names.begin(), shared_names.end());
  if (role == Role::stream) known.insert(known.end(), stream_names.begin(), stream_names.end());
  std::map<std::string, const plan::Option*> seen;
  for (const plan::Option& option : options) {
    const std::string name = own_name(option.name);
    if (const auto* rule = std::ranges::find(tolerated, name, &Tolerated::name); rule != tolerated.end()) {
      check_tolerated(option, *rule);
      continue;
    }
    // Flink's tables are read and written under one declaration.
    const bool is_for_flink_source =
        name != option.name && std::ranges::find(stream_names, name) != stream_names.end();
    if (!is_property(option) && !is_for_flink_source && std::ranges::find(known, name) == known.end()) {
      if (option.name.find('.') != std::string::npos) {
        for (const auto& [flink, own] : flink_names) known.emplace_back(flink);
      }
      connect::check_names({option}, role == Role::stream ? "a Kafka stream" : "a Kafka sink", known);
    }
    const plan::Option& first = *seen.emplace(name, &option).first->second;
    if (first.values != option.values) {
      throw plan::OptionError(
          option.name, fmt::format("{} and {} are one option, and have two values", first.name, option.name));
    }
  }
}

}  // namespace tenon::kafka
