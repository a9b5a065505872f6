#pragma once

#include <fmt/core.h>

#include <string_view>

#include "base/error.h"

namespace tenon::flink {

/// The script is sound, but Flink would give it another meaning.
class Refused : public UsageError {
 public:
  using UsageError::UsageError;
};

/// `what` names the thing, and `why` is one or more sentences.
[[noreturn]] inline void refuse(std::string_view what, std::string_view why) {
  throw Refused(fmt::format("{} can't be exported to Flink. {}", what, why));
}

}  // namespace tenon::flink
