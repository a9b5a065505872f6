#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"

namespace tenon::connect {

/// The path that names standard input or standard output.
inline constexpr std::string_view standard_stream = "-";

/// Up to and with the last slash; empty if there is none.
std::string folder_of(std::string_view path);

/// The path to open for one that is written relative to a folder, which is empty or ends in a slash. `~/` is
/// the home folder. Throws a UsageError for what can't be the path of a file, such as a URL.
std::string resolve_path(const std::string& folder, const std::string& written);

struct InputFile {
  /// As the script spells it, with a glob's wildcards filled in.
  std::string name;
  /// What to open; `standard_stream` for standard input.
  std::string path;
  FileStatus status{};

  /// Whether it can be read only once, and may make its reader wait.
  bool is_pipe() const { return !S_ISREG(status.st_mode); }
};

class NoSuchFile : public UsageError {
 public:
  using UsageError::UsageError;
};

/// The files that a path or a glob names, in name order. Throws NoSuchFile if there are none.
std::vector<InputFile> find_files(const std::string& folder, const std::string& pattern);

}  // namespace tenon::connect
