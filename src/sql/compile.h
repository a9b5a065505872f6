#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "plan/catalog.h"
#include "plan/plan.h"

namespace tenon::sql {

/// Bytes of the script.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Diagnostic {
  Span span;
  std::string message;
};

/// All that is wrong with a script. Its message has `file:line:column`, the line and a caret for each fault.
class ScriptError : public UsageError {
 public:
  ScriptError(std::string_view script_name, std::string_view script, std::vector<Diagnostic> found);

  std::vector<Diagnostic> diagnostics;
};

/// The value of `${NAME}`, if it has one.
using Variables = std::function<std::optional<std::string>(const std::string& name)>;

struct Environment {
  std::string script_name;
  Variables variable;
  bool has_dead_letter_output = false;
  /// Inferred types that an earlier attempt found too narrow. Of two for one column the later holds.
  std::vector<plan::Retype> retypes;
  /// Streams and views whose rows the front end wants to see. Each gets a sink that `is_tap`.
  std::vector<std::string> taps;
};

/// Checks a whole script and plans it. Throws a ScriptError, or an Error if an input can't be read.
plan::Plan compile(std::string_view script, plan::Catalog& catalog, const Environment& environment);

}  // namespace tenon::sql
