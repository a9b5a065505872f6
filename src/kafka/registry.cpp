#include "kafka/registry.h"

#include <fmt/core.h>

#include <functional>
#include <set>

#include "base/names.h"
#include "base/percent_encoding.h"
#include "base/sleep.h"
#include "data/text_print.h"

namespace tenon::kafka {
namespace {

using format::JsonTree;
using Outcome = connect::HttpResponse::Outcome;

constexpr std::size_t most_references = 1000;

connect::HttpSettings with_content_type(connect::HttpSettings settings) {
  settings.headers.emplace_back("Content-Type: application/vnd.schemaregistry.v1+json");
  return settings;
}

std::string versions_of(const std::string& subject) {
  return fmt::format("/subjects/{}/versions", percent_encoded(subject));
}

bool may_pass(const connect::HttpResponse& response) {
  if (response.outcome != Outcome::answered) return response.outcome != Outcome::refused;
  return response.is_passing_status();
}

}  // namespace

Registry::Registry(const RegistrySettings& settings, const std::string& user,
                   const connect::Surroundings& surroundings)
    : url_(settings.url),
      name_(fmt::format("The schema registry (for \"{}\")", printable(user))),
      http_(with_content_type(settings.http)),
      outage_(name_, surroundings) {}

std::optional<JsonTree> Registry::ask(const std::string& path, const std::stop_token* stop,
                                      const std::string* body) {
  for (connect::Backoff backoff;;) {
    const connect::HttpResponse response = body != nullptr   ? http_.post(url_ + path, *body)
                                           : stop != nullptr ? http_.get(url_ + path, *stop)
                                                             : http_.get(url_ + path);
    const bool is_answered = response.outcome == Outcome::answered;
    const std::string problem =
        is_answered ? fmt::format("it answers with status {}", response.status) : response.problem;
    if (stop != nullptr && may_pass(response)) {
      if (!stop->stop_requested()) outage_.failed(problem);
      if (sleep_unless_stopped(response.retry_after.value_or(std::chrono::seconds(0)) + backoff.next(),
                               *stop))
        continue;
    }
    if (!is_answered || may_pass(response))
      throw Error(fmt::format("{} is out of reach: {}", name_, problem));
    outage_.succeeded();
    if (response.status == 401 || response.status == 403)
      throw Error(
          fmt::format("{} refuses access (status {}): check the login or the token", name_, response.status));
    std::optional<JsonTree> answer = JsonTree::parse(response.body);
    if (answer && answer->is_object() && response.status == 200) return answer;
    // A plain 404 comes from a wrong address, and says nothing of a schema.
    const std::int32_t code = answer ? (*answer)["error_code"].integer().value_or(0) : 0;
    if (body == nullptr && response.status == 404 && code > 40400) return std::nullopt;
    if (code == 0 || code == 404)
      throw Error(fmt::format("{} does not answer as one: {}. Check its address", name_, problem));
    throw Error(fmt::format("{} refuses the request: {}", name_, printable((*answer)["message"].text, 1000)));
  }
}

WriterSchema Registry::parse(const JsonTree& entry, const std::string& label, const std::stop_token* stop) {
  if (const JsonTree& type = entry["schemaType"]; !type.is_null() && type.text != "AVRO")
    return {.problem = fmt::format("{} is {}, not Avro", label, printable(type.text))};
  std::vector<std::string> texts;
  std::set<std::string> seen;
  std::string missing;
  const std::function<void(const JsonTree&)> collect = [&](const JsonTree& schema) {
    for (const JsonTree& reference : schema["references"].items) {
      const std::string path =
          versions_of(reference["subject"].text) + '/' + percent_encoded(reference["version"].text);
      if (seen.size() > most_references || !seen.insert(path).second) continue;
      // What a schema names stays of use when it has been deleted.
      const std::optional<JsonTree> named = ask(path + "?deleted=true", stop);
      named ? collect(*named) : void(missing = reference["subject"].text);
    }
    texts.push_back(schema["schema"].text);
  };
  collect(entry);
  if (!missing.empty())
    return {.problem =
                fmt::format("{} refers to \"{}\", which the registry lacks", label, printable(missing))};
  try {
    return {std::make_shared<const format::AvroSchema>(texts)};
  } catch (const Error& error) {
    return {.problem = fmt::format("{} is not valid Avro: {}", label, error.what())};
  }
}

void Registry::check(const std::string& subject) { ask(versions_of(subject) + "/latest", nullptr); }

std::shared_ptr<const format::AvroSchema> Registry::latest(const std::string& subject) {
  const std::optional<JsonTree> entry = ask(versions_of(subject) + "/latest", nullptr);
  if (!entry) return nullptr;
  WriterSchema writer = parse(*entry, fmt::format("the schema of \"{}\"", printable(subject)), nullptr);
  if (!writer.schema) throw Error(writer.problem);
  return std::move(writer.schema);
}

std::int32_t Registry::add(const std::string& subject, const std::string& schema) {
  Buffer<char> quoted;
  append_json_string(schema, quoted);
  const std::string body = fmt::format("{{\"schema\":{}}}", std::string_view(quoted.data(), quoted.size()));
  const std::optional<std::int32_t> id = ask(versions_of(subject), nullptr, &body).value()["id"].integer();
  if (!id) throw Error(fmt::format("{} gave the schema no id", name_));
  return *id;
}

WriterSchema Registry::find(std::int32_t id, const std::stop_token& stop) {
  if (const auto found = known_.find(id); found != known_.end()) return found->second;
  const std::optional<JsonTree> entry =
      id > 0 ? ask(fmt::format("/schemas/ids/{}", id), &stop) : std::nullopt;
  // This is not remembered: junk has any number of ids, and a replica may learn of one a moment later.
  if (!entry) return {.problem = fmt::format("the registry has no schema with the id {}", id)};
  return known_[id] = parse(*entry, fmt::format("the schema with the id {}", id), &stop);
}

void Registry::supply(Messages& messages, bool for_keys, bool for_values, const std::stop_token& stop) {
  const auto supply_for = [&](Messages::Span payload) {
    const std::optional<std::int32_t> id = schema_id_of(messages[payload]);
    if (id && !messages.schemas.contains(*id)) messages.schemas.emplace(*id, find(*id, stop));
  };
  for (const Messages::Message& message : messages.list) {
    if (for_keys) supply_for(message.key);
    if (for_values) supply_for(message.value);
  }
}

}  // namespace tenon::kafka
