#pragma once

#include <map>
#include <string>
#include <vector>

// What the scripts in packaging/ ask through `tenon __complete WORD...`, which is no promise to other
// programs.
namespace tenon::cli {

struct CommandWords {
  bool takes_script = false;
  /// Each with whether a value follows it.
  std::map<std::string, bool> options;
};

using Grammar = std::map<std::string, CommandWords>;

/// What the last of the words may become, one to a line; or `:files` or `:folders`, which the shell knows
/// better.
std::string complete(const Grammar& grammar, std::vector<std::string> words);

}  // namespace tenon::cli
