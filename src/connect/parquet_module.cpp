#include "connect/parquet_module.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/names.h"

namespace tenon::connect {
namespace {

constexpr const char* file_name = "libtenon_parquet.so";
constexpr std::string_view how_to_get_it = "In Tenon's source folder, scripts/add-parquet builds it";

// Beside the program, where it is installed, or where the system looks for libraries.
std::string module_path() {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const std::filesystem::path& path : {folder / file_name, folder / "../lib/tenon" / file_name}) {
    if (!folder.empty() && std::filesystem::exists(path, ignored)) return path;
  }
  return file_name;
}

const TenonParquet& load() {
  const std::string path = module_path();
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr && path == file_name)
    throw UsageError(
        fmt::format("Parquet needs a module, {}, which this Tenon lacks. {}", file_name, how_to_get_it));
  if (library == nullptr)
    throw UsageError(fmt::format("the Parquet module does not load: {}. {} again", printable(dlerror(), 400),
                                 how_to_get_it));
  const auto entry = reinterpret_cast<decltype(&tenon_parquet)>(dlsym(library, "tenon_parquet"));
  if (entry == nullptr || entry()->version != TenonParquet::current_version)
    throw UsageError(
        fmt::format("{} is for another version of Tenon. {} again", quoted_path(path), how_to_get_it));
  return *entry();
}

}  // namespace

const TenonParquet& parquet_module() {
  static const TenonParquet& module = load();
  return module;
}

void check_parquet(const char* failure, std::string_view verb, const std::string& file) {
  if (failure != nullptr)
    throw Error(fmt::format("cannot {} {}: {}", verb, quoted_path(file), printable(failure, 400)));
}

}  // namespace tenon::connect
