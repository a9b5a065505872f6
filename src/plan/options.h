#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

namespace tenon::plan {

/// One entry of a stream's or a sink's `WITH (...)`.
struct Option {
  /// In lower case.
  std::string name;
  /// One value, or the items of a list, each as text with `${NAME}` filled in.
  std::vector<std::string> values;

  bool operator==(const Option&) const = default;
};

using Options = std::vector<Option>;

/// An option that is unknown, missing or wrong. The front end adds its place.
class OptionError : public UsageError {
 public:
  OptionError(std::string option_name, const std::string& message)
      : UsageError(message), option(std::move(option_name)) {}

  std::string option;
};

}  // namespace tenon::plan
