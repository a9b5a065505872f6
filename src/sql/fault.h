#pragma once

#include <string>
#include <string_view>

#include "sql/compile.h"

namespace tenon::sql {

/// What is wrong with one statement. It has no message if it only follows from an earlier fault.
struct Fault {
  Diagnostic diagnostic;
};

[[noreturn]] void fail(Span span, std::string message);

/// `what` is a plural.
[[noreturn]] void fail_past_limit(Span span, std::size_t limit, std::string_view what);

/// Runs an action of a lower layer, and gives a place to the UsageError that it may throw.
template <class Action>
auto at(Span span, const Action& action) {
  try {
    return action();
  } catch (const UsageError& error) {
    fail(span, error.what());
  }
}

/// A user's name as it stands in a message.
std::string in_quotes(std::string_view name);

}  // namespace tenon::sql
