#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connect/http_client.h"
#include "connect/retry.h"
#include "format/json_tree.h"
#include "kafka/messages.h"

namespace tenon::kafka {

struct RegistrySettings {
  /// With no slash at its end.
  std::string url;
  connect::HttpSettings http;
};

/// A schema registry with Confluent's API. One thread at a time.
///
/// A call that takes a stop token is for a run under way: it waits, with warnings, for a registry that is
/// away, and throws an Error once it is stopped. The others throw at once.
class Registry {
 public:
  /// `user` is the topic that it serves, for messages.
  Registry(const RegistrySettings& settings, const std::string& user,
           const connect::Surroundings& surroundings);

  /// Null if the subject has none.
  std::shared_ptr<const format::AvroSchema> latest(const std::string& subject);

  /// Throws an Error unless the registry answers, and takes the credentials.
  void check(const std::string& subject);

  /// Returns its id. Throws an Error if the registry refuses it.
  std::int32_t add(const std::string& subject, const std::string& schema);

  /// Gives the messages the schemas that their keys, their values or both name.
  void supply(Messages& messages, bool for_keys, bool for_values, const std::stop_token& stop);

 private:
  /// Nothing if the registry has no such thing.
  std::optional<format::JsonTree> ask(const std::string& path, const std::stop_token* stop,
                                      const std::string* body = nullptr);
  WriterSchema find(std::int32_t id, const std::stop_token& stop);
  WriterSchema parse(const format::JsonTree& entry, const std::string& label, const std::stop_token* stop);

  std::string url_;
  std::string name_;
  connect::HttpClient http_;
  connect::Outage outage_;
  std::map<std::int32_t, WriterSchema> known_;
};

}  // namespace tenon::kafka
