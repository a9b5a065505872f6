#pragma once

#include <vector>

#include "plan/catalog.h"

namespace tenon::sql {

/// Asks about each input once, however often the script is bound.
class RememberingCatalog : public plan::Catalog {
 public:
  explicit RememberingCatalog(plan::Catalog& catalog) : catalog_(catalog) {}

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override {
    for (const Answer& answer : answers_) {
      if (answer.options == options && answer.declared == declared) return answer.input;
    }
    answers_.push_back({options, declared, catalog_.describe_input(options, declared)});
    return answers_.back().input;
  }

  bool look_further() override {
    if (!catalog_.look_further()) return false;
    answers_.clear();
    return true;
  }

  void expect_all_columns(const plan::Options& options) override { catalog_.expect_all_columns(options); }
  void check_sink(const plan::Options& options, bool has_primary_key) override {
    catalog_.check_sink(options, has_primary_key);
  }

 private:
  struct Answer {
    plan::Options options;
    Schema declared;
    plan::InputDescription input;
  };

  plan::Catalog& catalog_;
  std::vector<Answer> answers_;
};

}  // namespace tenon::sql
