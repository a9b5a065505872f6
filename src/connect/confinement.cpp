#include "connect/confinement.h"

#include <algorithm>
#include <filesystem>

#include "connect/option_values.h"
#include "connect/paths.h"

namespace tenon::connect {
namespace {

namespace fs = std::filesystem;

void check_files(const std::string& folder, const std::string& pattern) {
  path_inside(folder, pattern);
  if (pattern.ends_with(flow_suffix)) throw UsageError(quoted_path(pattern) + " is the name of a flow");
  try {
    for (const InputFile& file : find_files(folder, pattern)) {
      path_inside(folder, file.name);
      if (file.is_pipe()) throw UsageError(quoted_path(file.name) + " is no ordinary file");
    }
  } catch (const NoSuchFile&) {
    // It may be an output, and if not, its connector says so.
    return;
  }
}

}  // namespace

std::string path_inside(const std::string& folder, const std::string& written) {
  const std::string path = resolve_path(folder, written);
  const auto refuse = [&written] {
    throw UsageError(quoted_path(written) + " is outside the workspace. Upload the file, or move it there.");
  };
  if (path != folder + written) refuse();
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  if (error) throw UsageError(cannot("read", folder, error.value()));
  fs::path reached = root;
  for (const fs::path& part : fs::path(written)) {
    if (part == "..") refuse();
    reached /= part;
    if (!fs::is_symlink(reached, error)) continue;
    reached = fs::canonical(reached, error);
    if (error || std::ranges::mismatch(root, reached).in1 != root.end()) refuse();
  }
  return path;
}

bool is_inside(const std::string& folder, const std::string& written) {
  try {
    path_inside(folder, written);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

std::string ScriptFolder::resolve(const std::string& option, const std::string& written) const {
  try {
    if (is_confined_) check_files(path_, written);
    return resolve_path(path_, written);
  } catch (const UsageError& error) {
    throw plan::OptionError(option, error.what());
  }
}

void check_confined(const plan::Options& files, const std::string& folder) {
  const plan::Option* paths = find_option(files, "path");
  if (paths == nullptr) return;
  for (const std::string& path : paths->values)
    ScriptFolder(folder, /*is_confined=*/true).resolve(paths->name, path);
}

}  // namespace tenon::connect
