#pragma once

#include <string>
#include <vector>

#include "connect/connector.h"

namespace tenon::serve {

/// Rows in memory as the inputs of a script, each declared `WITH (sample = N)`. It has no sinks.
class Samples final : public connect::Connector {
 public:
  /// The name of the last column of each, which has the row's position.
  static constexpr const char* position = "#row";

  void add(Schema schema, Batch rows, std::vector<std::string> primary_key);

  const Schema& schema(std::size_t sample) const { return samples_[sample].columns; }
  const Batch& rows(std::size_t sample) const { return rows_[sample]; }

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override;
  void check_sink(const plan::Options& options, bool has_primary_key) override;
  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override;
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override;

 private:
  std::vector<plan::InputDescription> samples_;
  std::vector<Batch> rows_;
};

}  // namespace tenon::serve
