#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/catalog.h"
#include "property/answer.h"
#include "property/script.h"
#include "run/engine.h"

namespace tenon::property {

/// A scenario's plan, with its files in memory.
class World final : public plan::Catalog, public run::Connectors {
 public:
  /// The scenario outlives it.
  explicit World(const Scenario& scenario);

  const plan::Plan& plan() const { return plan_; }
  /// As the reference writes them.
  std::vector<std::string> result_lines(const Batch& results) const;
  /// Names the row by its place, and says so if the letter shows another.
  std::string letter_line(const run::DeadLetter& letter) const;

  plan::InputDescription describe_input(const plan::Options& /*options*/, const Schema& declared) override {
    return {.columns = declared};
  }
  void check_sink(const plan::Options& /*options*/, bool /*has_primary_key*/) override {}
  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override;
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& /*sink*/, const Schema& /*schema*/) override {
    return make_sink();
  }

  std::function<std::unique_ptr<run::Sink>()> make_sink;

 private:
  const Scenario& scenario_;
  const Script script_;
  plan::Plan plan_;
};

std::vector<std::string> ledger_lines(const run::Report& report);

}  // namespace tenon::property
