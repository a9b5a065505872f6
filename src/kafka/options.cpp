#include "kafka/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "connect/option_values.h"
#include "data/text_parse.h"

namespace tenon::kafka {
namespace {

using connect::only_value;
using connect::refuse_value;
using plan::Option;
using plan::OptionError;

/// A list, or Flink's one text with semicolons.
std::vector<std::string> items_of(const Option& option) {
  std::vector<std::string> items;
  for (std::string_view rest : option.values) {
    while (!rest.empty()) {
      const std::size_t end = std::min(rest.find(';'), rest.size());
      const std::string item(trim_spaces(rest.substr(0, end)));
      if (!item.empty() && std::ranges::find(items, item) == items.end()) items.push_back(item);
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
  if (items.empty()) throw OptionError(option.name, fmt::format("{} is empty", option.name));
  return items;
}

std::optional<Format> format_named(std::string_view name) {
  if (name == "json" || name == "jsonl") return Format::json;
  if (name == "csv") return Format::csv;
  if (name == "avro" || name == "avro-confluent") return Format::avro;
  if (name == "raw") return Format::raw;
  if (name == "text") return Format::text;
  return std::nullopt;
}

void check_topic(const Option& option, const std::string& topic) {
  constexpr std::size_t longest = 249;
  const auto is_allowed = [](char c) {
    return is_digit(c) || c == '.' || c == '_' || c == '-' || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
  };
  if (topic.size() <= longest && std::ranges::all_of(topic, is_allowed)) return;
  throw OptionError(option.name,
                    fmt::format("'{}' is no topic's name, which has only letters, digits, '.', '_' "
                                "and '-'. For several topics, write ['a', 'b']",
                                printable(topic)));
}

/// `partition:0,offset:42;partition:1,offset:300`.
std::map<std::int32_t, std::int64_t> offsets_of(const Option& option) {
  constexpr std::string_view before_partition = "partition:";
  constexpr std::string_view before_offset = ",offset:";
  std::map<std::int32_t, std::int64_t> offsets;
  for (const std::string_view item : items_of(option)) {
    const std::size_t middle = item.find(before_offset);
    const bool has_form = item.starts_with(before_partition) && middle != std::string_view::npos;
    const auto number = [&](std::size_t from, std::size_t to, int bits) {
      return has_form ? parse_exact_number(item.substr(from, to - from), Type::integer(bits)).value_or(-1)
                      : -1;
    };
    const Int128 partition = number(before_partition.size(), middle, 32);
    const Int128 offset = number(middle + before_offset.size(), item.size(), 64);
    if (partition < 0 || offset < 0)
      refuse_value(option, "such as 'partition:0,offset:42;partition:1,offset:7'");
    offsets[static_cast<std::int32_t>(partition)] = static_cast<std::int64_t>(offset);
  }
  return offsets;
}

class OptionReader {
 public:
  OptionReader(const plan::Options& written, Role role, const connect::ScriptFolder& folder)
      : written_(written), role_(role), folder_(folder) {}

  Options run() {
    check_option_names(written_, role_);
    read_connection();
    read_formats();
    read_key();
    read_registry();
    if (role_ == Role::stream) read_range();
    return std::move(options_);
  }

 private:
  const Option* find(std::string_view name) const {
    const auto found =
        std::ranges::find(written_, name, [](const Option& option) { return own_name(option.name); });
    return found == written_.end() ? nullptr : &*found;
  }

  const Option& need(std::string_view name, std::string_view example,
                     const std::string& blamed = "connector") const {
    if (const Option* option = find(name)) return *option;
    throw OptionError(blamed, fmt::format("this needs the option {0}, as in {0} = '{1}'", name, example));
  }

  void read_connection() {
    for (const Option& option : written_) {
      if (is_property(option)) add_property(option, folder_, options_.properties);
    }
    check_properties(options_.properties);
    const Option& brokers = need("brokers", "localhost:9092");
    std::string& list = options_.properties["bootstrap.servers"];
    for (const std::string& broker : items_of(brokers)) list += (list.empty() ? "" : ",") + broker;
    if (list.find('@') != std::string::npos) {
      throw OptionError(brokers.name,
                        "a broker is host:port. A login goes into 'properties.sasl.username' and "
                        "'properties.sasl.password'");
    }
    const Option& topics = need("topic", "orders");
    options_.topics = items_of(topics);
    for (const std::string& topic : options_.topics) check_topic(topics, topic);
    if (role_ == Role::sink && options_.topics.size() > 1)
      throw OptionError(topics.name, "a sink has one topic");
    if (const Option* option = find("connect_timeout"))
      options_.connect_timeout = connect::span_value(*option);
  }

  void read_formats() {
    MessageLayout& layout = options_.layout;
    if (const Option* option = find("format")) {
      constexpr std::string_view debezium = "debezium-";
      const std::string name = lower_case(only_value(*option));
      layout.is_debezium = role_ == Role::stream && name.starts_with(debezium);
      const std::optional<Format> format =
          format_named(name.substr(layout.is_debezium ? debezium.size() : 0));
      if (!format || (layout.is_debezium && format != Format::json && format != Format::avro)) {
        refuse_value(*option,
                     role_ == Role::sink
                         ? "'json', 'csv', 'avro', 'raw' or 'text'"
                         : "'json', 'csv', 'avro', 'raw', 'text', 'debezium-json' or 'debezium-avro'");
      }
      layout.value_format = *format;
    }
    read_row_options(written_, layout);
  }

  void read_key() {
    MessageLayout& layout = options_.layout;
    if (const Option* option = find("key_format")) {
      layout.key_format = format_named(lower_case(only_value(*option)));
      if (!layout.key_format) refuse_value(*option, "'json', 'csv', 'avro', 'raw' or 'text'");
    }
    if (const Option* option = find("key_fields")) layout.key_fields = items_of(*option);
    if (const Option* option = find("key_prefix")) layout.key_prefix = only_value(*option);
    if (const Option* option = find("value_fields")) {
      layout.value_has_key_fields = same_name(only_value(*option), "all");
      if (!layout.value_has_key_fields && !same_name(only_value(*option), "except_key"))
        refuse_value(*option, "'all' or 'except_key'");
    }
  }

  void read_registry() {
    const bool is_value_avro = options_.layout.value_format == Format::avro;
    if (!is_value_avro && options_.layout.key_format != Format::avro && find("registry") == nullptr) return;
    const Option& url =
        find("registry") != nullptr
            ? *find("registry")
            : need("registry", "http://localhost:8081", find(is_value_avro ? "format" : "key_format")->name);
    RegistrySettings& registry = options_.registry.emplace();
    registry.url = only_value(url);
    if (!registry.url.starts_with("http://") && !registry.url.starts_with("https://"))
      throw OptionError(url.name, fmt::format("{} must start with http:// or https://", url.name));
    while (registry.url.ends_with('/')) registry.url.pop_back();
    registry.http.timeout = options_.connect_timeout;
    if (const Option* option = find("registry_user")) registry.http.user = only_value(*option);
    if (const Option* option = find("registry_password")) registry.http.password = only_value(*option);
    if (const Option* option = find("avro-confluent.basic-auth.user-info")) {
      const std::string& login = only_value(*option);
      const std::size_t colon = login.find(':');
      if (colon == std::string::npos)
        throw OptionError(option->name, fmt::format("{} is 'user:password'", option->name));
      registry.http.user = login.substr(0, colon);
      registry.http.password = login.substr(colon + 1);
    }
    if (const Option* option = find("registry_token"))
      registry.http.headers.push_back("Authorization: Bearer " + only_value(*option));
    if (const Option* option = find("registry_ca"))
      registry.http.ca_file = folder_.resolve(option->name, only_value(*option));
    const auto subject = [&](std::string_view name, const char* suffix) {
      return find(name) != nullptr ? only_value(*find(name)) : options_.topics[0] + suffix;
    };
    options_.value_subject = subject("subject", "-value");
    options_.key_subject = subject("key_subject", "-key");
  }

  void read_range() {
    if (const Option* option = find("group")) options_.group = only_value(*option);
    if (const Option* option = find("read_whole")) options_.is_read_whole = connect::flag_value(*option);
    if (const Option* option = find("partitioner")) {
      options_.partitioner = lower_case(only_value(*option));
      if (options_.partitioner != "murmur2" && options_.partitioner != "crc32")
        connect::refuse_value(*option, "'murmur2' or 'crc32'");
    }
    if (const Option* option = find("discovery_interval")) {
      options_.discovery_interval =
          only_value(*option) == "0" ? std::chrono::nanoseconds(0) : connect::span_value(*option);
    }
    if (const Option* option = find("start"))
      options_.start = position(*option, "scan.startup.", "'earliest', 'latest', 'group' or a time");
    const Option* bounded = find("bounded");
    const std::string word = bounded != nullptr ? lower_case(only_value(*bounded)) : "false";
    if (means_endless(word)) return;
    options_.stop = word == "true" ? Position{Position::Is::latest}
                                   : position(*bounded, "scan.bounded.", "true, false or a time");
  }

  Position position(const Option& option, const std::string& prefix, std::string_view choices) const {
    using Is = Position::Is;
    const std::string word = lower_case(only_value(option));
    if (word == "earliest" || word == "earliest-offset") return {Is::earliest};
    if (word == "latest" || word == "latest-offset") return {Is::latest};
    if (word == "group" || word == "group-offsets") {
      need("group", "my-job", option.name);
      return {Is::group};
    }
    if (word == "timestamp") {
      const Option& time = need(prefix + "timestamp-millis", "1735689600000", option.name);
      return {Is::time, static_cast<std::int64_t>(connect::count_value(time, 0, end_of_time))};
    }
    if (word == "specific-offsets") {
      if (options_.topics.size() > 1) throw OptionError(option.name, "specific offsets need a single topic");
      return {.is = Is::offsets,
              .offsets = offsets_of(need(prefix + "specific-offsets", "partition:0,offset:42", option.name))};
    }
    const std::optional<Moment> moment = parse_moment(only_value(option));
    if (!moment) refuse_value(option, choices);
    TimeZone zone = options_.layout.reading.time_zone;
    // Kafka takes times below zero for its two ends.
    return {Is::time,
            static_cast<std::int64_t>(std::max<Int128>(utc_nanoseconds(*moment, zone) / ns_per_ms, 0))};
  }

  const plan::Options& written_;
  Role role_;
  const connect::ScriptFolder& folder_;
  Options options_;
};

}  // namespace

void read_row_options(const plan::Options& written, MessageLayout& layout) {
  if (const Option* option = connect::find_option(written, "changes")) {
    layout.appends_changes = same_name(only_value(*option), "append");
    if (!layout.appends_changes && !same_name(only_value(*option), "upsert"))
      refuse_value(*option, "'upsert' or 'append'");
  }
  for (const Option& option : written) {
    try {
      format::set_read_option(layout.reading, own_name(option.name), option.values);
    } catch (const UsageError& error) {
      throw OptionError(option.name, error.what());
    }
  }
}

bool means_endless(std::string_view bounded) { return bounded == "false" || bounded == "unbounded"; }

std::string Options::server_name() const {
  return fmt::format("Kafka (for \"{}\"{})", topics[0], topics.size() > 1 ? " and others" : "");
}

Options read_options(const plan::Options& written, Role role, const connect::ScriptFolder& folder) {
  return OptionReader(written, role, folder).run();
}

}  // namespace tenon::kafka
