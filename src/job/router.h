#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "connect/connector.h"

namespace tenon::job {

/// Hands each stream and sink to the connector that its options name.
class Router final : public connect::Connector {
 public:
  /// `files` outlives it.
  Router(connect::Connector& files, connect::Surroundings surroundings)
      : files_(files), surroundings_(std::move(surroundings)) {}

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override;
  bool look_further() override { return files_.look_further(); }
  void expect_all_columns(const plan::Options& options) override;
  void check_sink(const plan::Options& options, bool has_primary_key) override;

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override;
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override;
  std::unique_ptr<run::Store> open_store(const plan::Lookup& lookup,
                                         const std::vector<bool>& columns) override;

  const connect::Surroundings& surroundings() const { return surroundings_; }
  /// Those of all the options that it has seen. Any thread.
  std::set<std::string> secrets() const;

 private:
  connect::Connector& connector_for(const plan::Options& options);

  connect::Connector& files_;
  const connect::Surroundings surroundings_;
  std::unique_ptr<connect::Connector> change_files_;
  std::map<std::string, std::unique_ptr<connect::Connector>> others_;
  mutable std::mutex mutex_;
  std::set<std::string> secrets_;
};

}  // namespace tenon::job
