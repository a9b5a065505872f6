#pragma once

#include <map>
#include <optional>
#include <string>

#include "connect/paths.h"
#include "plan/catalog.h"
#include "sql/compile.h"

namespace tenon::flink {

enum class Connector : std::uint8_t { file, topic, database };

/// Refuses one that Flink lacks.
Connector connector_of(const plan::Options& options, std::string_view subject);

/// The world outside a script, for options that still have their placeholders. It asks a server only for
/// columns that are not declared.
class Outside final : public plan::Catalog {
 public:
  /// `real` takes options that `variables` have filled. `folder` is the script's.
  Outside(plan::Catalog& real, sql::Variables variables, std::string folder, bool is_confined)
      : real_(real),
        variables_(std::move(variables)),
        folder_(std::move(folder)),
        is_confined_(is_confined) {}

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override;
  bool look_further() override { return real_.look_further(); }
  /// The options of a server's sink are checked as its table is written.
  void check_sink(const plan::Options& options, bool has_primary_key) override;

  /// None if they are not on this machine, or their path has a placeholder with no value.
  std::vector<connect::InputFile> files_of(const plan::Options& options) const;

 private:
  plan::InputDescription ask(const plan::Options& options, const Schema& declared);

  plan::Catalog& real_;
  sql::Variables variables_;
  std::string folder_;
  bool is_confined_;
};

}  // namespace tenon::flink
