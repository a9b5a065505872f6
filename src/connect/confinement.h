#pragma once

#include <string>
#include <utility>

#include "plan/options.h"

// Keeping a script within one folder, which ends in a slash.
namespace tenon::connect {

inline constexpr std::string_view flow_suffix = ".flow.json";

/// The path to open. Throws a UsageError unless it is relative, and stays inside through any links. The file
/// need not exist.
std::string path_inside(const std::string& folder, const std::string& written);

/// Whether `path_inside` takes it.
bool is_inside(const std::string& folder, const std::string& written);

/// Where a script's paths start. A connector has no other way from an option to a file, so none can leave an
/// option unconfined.
class ScriptFolder {
 public:
  ScriptFolder() = default;
  /// The path is empty or ends in a slash.
  ScriptFolder(std::string path, bool is_confined) : path_(std::move(path)), is_confined_(is_confined) {}

  /// The path to open for one that an option gives. Throws an OptionError for what can't be a file's; and, if
  /// the script is confined, for a path or a glob that reaches a file outside, a flow or a pipe.
  std::string resolve(const std::string& option, const std::string& written) const;

  /// If so, a connector also refuses what would make its client library open files, or load or run code.
  bool is_confined() const { return is_confined_; }

 private:
  std::string path_;
  bool is_confined_ = false;
};

/// Throws as a confined ScriptFolder does, for each path of a stream or a sink of files.
void check_confined(const plan::Options& files, const std::string& folder);

}  // namespace tenon::connect
