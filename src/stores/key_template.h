#pragma once

#include <string>
#include <vector>

#include "connect/connector.h"
#include "plan/plan.h"

// Stores that can only be asked, by a name that is made from the key: a URL, or a key of Redis.
namespace tenon::stores {

/// A text such as `customers/{id}`, in which `{{` and `}}` stand for braces.
class KeyTemplate {
 public:
  /// Throws an OptionError if it is malformed, or names no column or an unknown one. None shows the text.
  KeyTemplate(const plan::Option& option, const Schema& columns);
  /// For the keys that a lookup asks.
  KeyTemplate(const plan::Option& option, const plan::Lookup& lookup);

  /// The columns that it names, in its order.
  const std::vector<std::string>& columns() const { return columns_; }
  /// What stands before the first of them.
  const std::string& start() const { return texts_.front(); }

  /// Each value goes in as `encode` spells it.
  std::string fill(const Batch& keys, std::size_t row, std::string (*encode)(std::string_view)) const;

 private:
  /// One more than the columns, which stand between them.
  std::vector<std::string> texts_{1};
  std::vector<std::string> columns_;
  /// For each of them, its position among a lookup's keys.
  std::vector<std::size_t> parts_;
};

/// The connector of such a store.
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
