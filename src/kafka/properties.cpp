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

/// Parts of the names of those that load a library, run a command or read a key table.
constexpr auto reaching_outside = std::to_array<std::string_view>(
    {"plugin.", "kerberos.kinit", "kerberos.keytab", "ssl.engine", "ssl.providers"});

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

std::string readable_path(const plan::Option& option, const connect::ScriptFolder& folder) {
  std::string path = folder.resolve(option.name, connect::only_value(option));
  if (access(path.c_str(), R_OK) == 0) return path;
  const std::string cause = std::generic_category().message(errno);
  throw OptionError(option.name, fmt::format("{} can't be read: {}", printable(path, 400), cause));
}

}  // namespace

void add_property(const plan::Option& option, const connect::ScriptFolder& folder, Properties& properties) {
  std::string name = option.name.substr(property_prefix.size());
  std::string value = connect::only_value(option);
  const auto is_in_name = [&name](std::string_view part) { return name.find(part) != std::string::npos; };
  if (folder.is_confined() && std::ranges::any_of(reaching_outside, is_in_name))
    throw OptionError(option.name, fmt::format("{} can't be set here, as it reaches outside the workspace",
                                               printable(option.name)));
  if (std::ranges::find(idle, name) != idle.end()) return;
  if (std::ranges::find(reserved, name) != reserved.end())
    throw OptionError(option.name, fmt::format("{} can't be set: Tenon depends on its own value", name));
  if (name == "sasl.jaas.config") return add_login(option, properties);
  if (is_in_name("store.type")) return check_store(option, name);
  if (is_in_name("store.location")) check_store(option, name);
  // `probe` is librdkafka's word for the system's authorities.
  const bool is_probe =
      value == "probe" && (name.ends_with("ca.location") || name == "ssl.truststore.location");
  if ((name.ends_with(".location") || name.ends_with(".file")) && !is_probe)
    value = readable_path(option, folder);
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

void check_properties(const Properties& properties) {
  const auto protocol = properties.find("security.protocol");
  if (protocol == properties.end() || !lower_case(protocol->second).starts_with("sasl") ||
      properties.contains("sasl.mechanism"))
    return;
  throw OptionError(std::string(property_prefix) + protocol->first,
                    "SASL needs 'properties.sasl.mechanism', such as 'PLAIN' or 'SCRAM-SHA-512'");
}

}  // namespace tenon::kafka
