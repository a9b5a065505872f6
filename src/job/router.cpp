#include "job/router.h"

#include <fmt/core.h>

#include "base/names.h"
#include "base/secrets.h"
#include "connect/file_options.h"
#include "connect/option_values.h"
#include "kafka/change_files.h"
#include "kafka/connector.h"
#include "stores/connector.h"

namespace tenon::job {
namespace {

std::unique_ptr<connect::Connector> make_connector(const plan::Option& option,
                                                   const connect::Surroundings& surroundings) {
  const std::string name = lower_case(connect::only_value(option));
  if (auto connector = kafka::make_connector(name, surroundings)) return connector;
  if (auto connector = stores::make_connector(name, surroundings)) return connector;
  connect::refuse_value(option, "'file', 'kafka', 'upsert-kafka', 'postgres', 'sqlite', 'redis' or 'http'");
}

}  // namespace

connect::Connector& Router::connector_for(const plan::Options& options) {
  if (connect::names_files(options)) {
    if (!kafka::names_change_events(options)) return files_;
    if (!change_files_) change_files_ = kafka::make_change_files(files_);
    return *change_files_;
  }
  for (const auto& [name, values] : options) {
    const std::lock_guard lock(mutex_);
    for (const std::string& value : values) {
      for (const std::string_view secret : secrets_in(name, value)) secrets_.emplace(secret);
    }
  }
  const plan::Option& option = *connect::find_option(options, "connector");
  const std::string name = lower_case(connect::only_value(option));
  std::unique_ptr<connect::Connector>& connector = others_[stores::is_database(name) ? "jdbc" : name];
  if (!connector) connector = make_connector(option, surroundings_);
  return *connector;
}

std::set<std::string> Router::secrets() const {
  const std::lock_guard lock(mutex_);
  return secrets_;
}

plan::InputDescription Router::describe_input(const plan::Options& options, const Schema& declared) {
  return connector_for(options).describe_input(options, declared);
}

void Router::expect_all_columns(const plan::Options& options) {
  connector_for(options).expect_all_columns(options);
}

void Router::check_sink(const plan::Options& options, bool has_primary_key) {
  connector_for(options).check_sink(options, has_primary_key);
}

run::OpenSource Router::open_source(const plan::Source& source, const run::Wanted& wanted) {
  return connector_for(source.options.value()).open_source(source, wanted);
}

std::unique_ptr<run::Sink> Router::open_sink(const plan::Sink& sink, const Schema& schema) {
  return (sink.options ? connector_for(*sink.options) : files_).open_sink(sink, schema);
}

std::unique_ptr<run::Store> Router::open_store(const plan::Lookup& lookup, const std::vector<bool>& columns) {
  return connector_for(lookup.store.options.value()).open_store(lookup, columns);
}

}  // namespace tenon::job
