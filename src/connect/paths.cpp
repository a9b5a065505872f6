#include "connect/paths.h"

#include <dirent.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/names.h"

namespace tenon::connect {
namespace {

bool has_wildcard(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

bool is_absent(int error_number) { return error_number == ENOENT || error_number == ENOTDIR; }

// Nothing, with `errno` set, if the folder can't be read.
std::optional<std::vector<std::string>> names_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.empty() ? "." : folder.c_str()), closedir);
  if (!listing) return std::nullopt;
  std::vector<std::string> names;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

class Glob {
 public:
  explicit Glob(const std::string& folder) : folder_(folder) {}

  std::vector<InputFile> expand(std::string_view pattern) && {
    walk("", pattern);
    std::ranges::sort(found_, {}, &InputFile::name);
    const auto repeats = std::ranges::unique(found_, {}, &InputFile::name);
    found_.erase(repeats.begin(), repeats.end());
    return std::move(found_);
  }

 private:
  // `done` is empty or ends in a slash.
  void walk(const std::string& done, std::string_view rest) {
    const std::size_t slash = rest.find('/');
    const bool is_last = slash == std::string_view::npos;
    const std::string part(rest.substr(0, slash));
    const std::string_view after = is_last ? "" : rest.substr(slash + 1);
    const auto take = [&](const std::string& name) {
      is_last ? add(done + name) : walk(done + name + '/', after);
    };
    if (part == "**") {
      walk(done, is_last ? "*" : after);
      for (const std::string& name : list(done)) {
        if (!name.starts_with('.') && is_real_folder(done + name)) walk(done + name + '/', rest);
      }
    } else if (has_wildcard(part)) {
      for (const std::string& name : list(done)) {
        if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) take(name);
      }
    } else {
      take(part);
    }
  }

  std::vector<std::string> list(const std::string& done) const {
    auto names = names_in(done.empty() ? folder_ : resolve_path(folder_, done));
    if (!names && !is_absent(errno)) throw UsageError(cannot("list", done.empty() ? "." : done));
    return std::move(names).value_or(std::vector<std::string>());
  }

  // `**` follows no link, which could lead in a circle.
  bool is_real_folder(const std::string& name) const {
    FileStatus status{};
    return lstat(resolve_path(folder_, name).c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  }

  void add(const std::string& name) {
    if (name.empty()) return;
    std::string path = resolve_path(folder_, name == standard_stream ? "./-" : name);
    const auto status = status_of(path);
    if (!status && !is_absent(errno)) throw UsageError(cannot("read", name));
    if (status && !S_ISDIR(status->st_mode)) found_.push_back({name, std::move(path), *status});
  }

  const std::string& folder_;
  std::vector<InputFile> found_;
};

std::string missing_file_hint(const std::string& folder, const std::string& written,
                              const std::string& path) {
  const std::string parent = folder_of(path);
  const auto neighbours = names_in(parent).value_or(std::vector<std::string>());
  std::string hint = did_you_mean(std::string_view(path).substr(parent.size()), neighbours);
  if (hint.empty() && !folder.empty() && path == folder + written) {
    hint = fmt::format(" Paths are relative to the script's folder, {}.", quoted_path(folder));
  }
  return hint;
}

}  // namespace

std::string folder_of(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

std::string resolve_path(const std::string& folder, const std::string& written) {
  if (written.empty()) throw UsageError("the path is empty");
  if (written.find('\0') != std::string::npos) {
    throw UsageError(fmt::format("the path {} holds a zero byte", quoted_path(written)));
  }
  if (const std::size_t scheme = written.find("://"); scheme < written.find('/')) {
    // The rest may hold a password.
    throw UsageError(fmt::format("a path names a local file, not a \"{}://\" address; use '-' and a pipe",
                                 printable(written.substr(0, scheme))));
  }
  if (written == standard_stream || written.starts_with('/')) return written;
  const char* home = std::getenv("HOME");
  return written.starts_with("~/") && home != nullptr ? home + written.substr(1) : folder + written;
}

std::vector<InputFile> find_files(const std::string& folder, const std::string& pattern) {
  const std::string path = resolve_path(folder, pattern);
  const bool is_standard = path == standard_stream;
  // A file whose own name has a bracket or a star is not a glob.
  if (const auto status = is_standard ? status_of(STDIN_FILENO) : status_of(path)) {
    if (S_ISDIR(status->st_mode)) {
      throw UsageError(fmt::format("{} is a folder; to read its files, write a glob such as {}",
                                   quoted_path(pattern),
                                   quoted_path(pattern + (pattern.ends_with('/') ? "*.csv" : "/*.csv"))));
    }
    return {{is_standard ? "stdin" : pattern, path, *status}};
  }
  const int cause = errno;
  if (has_wildcard(pattern)) {
    if (auto files = Glob(folder).expand(pattern); !files.empty()) return files;
    throw NoSuchFile(
        fmt::format("no file matches {}.{}", quoted_path(pattern), missing_file_hint(folder, pattern, path)));
  }
  if (!is_absent(cause)) throw UsageError(cannot("read", pattern, cause));
  throw NoSuchFile(
      fmt::format("there is no file {}.{}", quoted_path(pattern), missing_file_hint(folder, pattern, path)));
}

}  // namespace tenon::connect
