#include "kafka/properties.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>

#include "base/names.h"
#include "connect/option_values.h"

namespace tenon::kafka {
namespace {

using plan::OptionError;

/// Java's names, and librdkafka's for the same.
constexpr auto renamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"sasl.mechanisms", "sasl.mechanism"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
    {"ssl.truststore.location", "ssl.ca.location"},
});

/// Scripts written for Java have these, and here they have nothing to act on.
constexpr auto idle = std::to_array<std::string_view>(
    {"auto.commit.interval.ms", "buffer.memory", "client.dns.lookup", "enable.auto.commit",
     "key.deserializer", "key.serializer", "max.block.ms", "max.poll.records", "ssl.truststore.password",
     "value.deserializer", "value.serializer"});

/// With another value, rows could be lost unseen, or an end never be found.
constexpr auto reserved = std::to_array<std::string_view>(
    {"delivery.report.only.error", "enable.auto.offset.store", "enable.partition.eof", "transactional.id"});

/// The value of `name="value"` in a JAAS line.
std::optional<std::string> jaas_value(std::string_view line, std::string_view wanted) {
  constexpr std::string_view spaces = " \t\r\n";
  while (true) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    std::string_view name = line.substr(0, equals);
    name = name.substr(0, name.find_last_not_of(spaces) + 1);
    name.remove_prefix(name.find_last_of(spaces) + 1);
    std::size_t at = std::min(line.find_first_not_of(spaces, equals + 1), line.size());
    const bool is_quoted = at < line.size() && (line[at] == '"' || line[at] == '\'');
    const std::string_view ends = is_quoted ? line.substr(at++, 1) : " \t\r\n;";
    std::string value;
    for (; at < line.size() && ends.find(line[at]) == std::string_view::npos; ++at) {
      if (is_quoted && line[at] == '\\' && at + 1 < line.size()) ++at;
      value += line[at];
    }
    if (is_quoted && at == line.size()) return std::nullopt;
    if (name == wanted) return value;
    line.remove_prefix(std::min(at + 1, line.size()));
  }
}

void add_login(const plan::Option& option, Properties& properties) {
  const std::string& line = connect::only_value(option);
  const std::optional<std::string> user = jaas_value(line, "username");
  const std::optional<std::string> password = jaas_value(line, "password");
  if (!user || !password) {
    throw OptionError(
        option.name,
        "sasl.jaas.config must be a line for PLAIN or SCRAM, as in: ...PlainLoginModule required "
        "username=\"...\" password=\"...\";");
  }
  properties["sasl.username"] = *user;
  properties["sasl.password"] = *password;
  // Java's default is Kerberos, which has no password.
  if (line.find("PlainLoginModule") != std::string::npos) properties.emplace("sasl.mechanism", "PLAIN");
}

void check_store(const plan::Option& option, std::string_view name) {
  const std::string value = lower_case(connect::only_value(option));
  const bool is_trust = name.starts_with("ssl.truststore.");
  const bool is_known = name.ends_with(".type")
                            ? value == "pem" || (!is_trust && value == "pkcs12")
                            : !value.ends_with(".jks") && !(is_trust && value.ends_with(".p12"));
  if (is_known) return;
  throw OptionError(
      option.name,
      is_trust ? "a trust store must be a PEM file: export its certificates with keytool -exportcert -rfc"
               : "a key store must be PKCS12, or PEM: convert it with keytool -importkeystore");
}

}  // namespace

void add_property(const plan::Option& option, Properties& properties) {
  std::string name = option.name.substr(property_prefix.size());
  std::string value = connect::only_value(option);
  if (std::ranges::find(idle, name) != idle.end()) return;
  if (std::ranges::find(reserved, name) != reserved.end())
    throw OptionError(option.name, fmt::format("{} can't be set: Tenon depends on its own value", name));
  if (name == "sasl.jaas.config") return add_login(option, properties);
  if (name.find("store.type") != std::string::npos) return check_store(option, name);
  if (name.find("store.location") != std::string::npos) check_store(option, name);
  if (name == "ssl.endpoint.identification.algorithm" && value.empty()) value = "none";
  if (name == "auto.offset.reset" && same_name(value, "none")) value = "error";
  if (name == "ssl.keystore.location" && value.ends_with(".pem")) {
    properties["ssl.certificate.location"] = value;
    name = "ssl.key.location";
  }
  for (const auto& [java, own] : renamed) {
    if (name == java) name = own;
  }
  properties[name] = value;
}

void complete_properties(const std::string& folder, Properties& properties) {
  for (auto& [name, value] : properties) {
    const std::string option = std::string(property_prefix) + name;
    if (name == "security.protocol" && lower_case(value).starts_with("sasl") &&
        !properties.contains("sasl.mechanism"))
      throw OptionError(option, "SASL needs 'properties.sasl.mechanism', such as 'PLAIN' or 'SCRAM-SHA-512'");
    if (!name.starts_with("ssl.") || !name.ends_with(".location") || value == "probe") continue;
    if (!value.starts_with('/')) value.insert(0, folder);
    if (access(value.c_str(), R_OK) != 0) {
      const std::string cause = std::generic_category().message(errno);
      throw OptionError(option, fmt::format("{} can't be read: {}", printable(value, 400), cause));
    }
  }
}

}  // namespace tenon::kafka
