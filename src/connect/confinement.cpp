#include "connect/confinement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/names.h"
#include "connect/paths.h"

namespace tenon::connect {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view jdbc_sqlite = "jdbc:sqlite:";
/// Parts of the names of librdkafka's properties that load a library, run a command or read a key table.
constexpr std::array forbidden_properties = {"plugin.", "kerberos.kinit", "kerberos.keytab", "ssl.engine",
                                             "ssl.providers"};
/// libpq's settings that name a file. It also takes them from its environment.
constexpr std::array libpq_files = {"passfile", "service", "sslcert", "sslcrl", "sslkey", "sslrootcert"};

bool has_any(std::string_view text, std::span<const char* const> parts) {
  return std::ranges::any_of(parts,
                             [text](const char* part) { return text.find(part) != std::string_view::npos; });
}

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

// A name in a URL may be percent-encoded.
void check_libpq_url(std::string_view url) {
  const std::size_t settings_at = url.find("://") == std::string_view::npos ? 0 : url.find('?');
  const std::string_view settings = url.substr(std::min(settings_at, url.size()));
  for (std::size_t equals = settings.find('='); equals != std::string_view::npos;
       equals = settings.find('=', equals + 1)) {
    std::string_view name = settings.substr(0, equals);
    name = name.substr(0, name.find_last_not_of(" \t\r\n\v\f") + 1);
    name.remove_prefix(name.find_last_of("?&= \t\r\n\v\f") + 1);
    if (has_any(name, libpq_files) || name.find('%') != std::string_view::npos) {
      throw UsageError(
          fmt::format("a url can't set {} here. Start the server with libpq's variables, such as "
                      "PGSSLROOTCERT",
                      printable(name)));
    }
  }
}

void check_value(const std::string& name, const std::string& value, const std::string& folder) {
  if (name.starts_with("properties.") && has_any(name, forbidden_properties))
    throw UsageError(
        fmt::format("{} can't be set here, as it reaches outside the workspace", printable(name)));
  const std::string scheme = lower_case(std::string_view(value).substr(0, jdbc_sqlite.size()));
  if (name == "path" || name == "ca_file" || name == "registry_ca" || name.ends_with(".location")) {
    check_files(folder, value);
  } else if (name == "url" && scheme == jdbc_sqlite) {
    check_files(folder, value.substr(jdbc_sqlite.size()));
  } else if (name == "url" && !scheme.starts_with("http://") && !scheme.starts_with("https://")) {
    check_libpq_url(value);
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

void check_confined(const plan::Options& options, const std::string& folder) {
  for (const auto& [name, values] : options) {
    try {
      for (const std::string& value : values) check_value(name, value, folder);
    } catch (const UsageError& error) {
      throw plan::OptionError(name, error.what());
    }
  }
}

}  // namespace tenon::connect
