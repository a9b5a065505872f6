#include "cli/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "base/limits.h"

namespace tenon::cli {
namespace {

std::string system_file(const std::string& path) {
  const auto file = Descriptor::open(path, O_RDONLY);
  std::array<char, 4096> text{};
  const ssize_t size = file.is_open() ? read(file.number(), text.data(), text.size()) : 0;
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

// Nothing for `max` and `-1`, which mean no limit.
std::optional<std::uint64_t> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number > 0 ? std::optional(number) : std::nullopt;
}

// The process's control group and those above it, any of which may set a limit. In the first version of
// cgroups each controller has a tree of its own; in the second there is one, with no name.
std::vector<std::string> group_folders(const std::string& controller) {
  const std::string lines = system_file("/proc/self/cgroup");
  std::string root = "/sys/fs/cgroup/" + controller;
  std::size_t line = std::min(lines.find(':' + controller + ':'), lines.find(':' + controller + ','));
  if (line == std::string::npos) {
    root = "/sys/fs/cgroup";
    line = lines.find("::");
  }
  const std::size_t start = lines.find('/', line);
  std::string group = start == std::string::npos ? "" : lines.substr(start, lines.find('\n', start) - start);
  std::vector<std::string> folders = {root};
  for (; group.size() > 1; group.resize(group.rfind('/'))) folders.push_back(root + group);
  return folders;
}

std::optional<std::uint64_t> cores_in_quota(const std::string& folder) {
  std::string both = system_file(folder + "/cpu.max");
  if (both.empty())
    both = system_file(folder + "/cpu.cfs_quota_us") + ' ' + system_file(folder + "/cpu.cfs_period_us");
  const auto quota = leading_number(both);
  const auto period = leading_number(std::string_view(both).substr(both.find(' ') + 1));
  if (!quota || !period) return std::nullopt;
  return (*quota + *period - 1) / *period;
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t allowed{};
  std::uint64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                            ? static_cast<std::uint64_t>(CPU_COUNT(&allowed))
                            : std::thread::hardware_concurrency();
  for (const std::string& folder : group_folders("cpu"))
    cores = std::min(cores, cores_in_quota(folder).value_or(cores));
  return std::clamp<std::size_t>(cores, 1, limits::threads);
}

std::uint64_t usable_memory_bytes() {
  auto bytes =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  for (const std::string& folder : group_folders("memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      bytes = std::min(bytes, leading_number(system_file(folder + file)).value_or(bytes));
    }
  }
  return bytes;
}

}  // namespace tenon::cli
