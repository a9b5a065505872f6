#pragma once

#include <string>

#include "connect/connector.h"

namespace tenon::stores {

/// The connector of a store that can only be asked, by a name that is made from the key.
class AskedOnly : public connect::Connector {
 public:
  /// `server` is such as "Redis".
  AskedOnly(std::string server, connect::Surroundings surroundings)
      : server_(std::move(server)), surroundings_(std::move(surroundings)) {}

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) final;
  void check_sink(const plan::Options& options, bool has_primary_key) final;
  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) final;
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) final;

 protected:
  /// Checks the options.
  virtual plan::Store describe_store(const plan::Options& options, const Schema& declared) = 0;

  const std::string server_;
  const connect::Surroundings surroundings_;

 private:
  [[noreturn]] void refuse() const;
};

}  // namespace tenon::stores
