#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace tenon::stores {

/// A URL or a key of Redis, such as `customers/{id}`, in which `{{` and `}}` stand for braces.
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

}  // namespace tenon::stores
