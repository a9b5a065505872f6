#include "base/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "base/names.h"

namespace tenon {

Descriptor::~Descriptor() {
  if (!is_open()) return;
  const int earlier_error = errno;
  close(number_);
  errno = earlier_error;
}

Descriptor Descriptor::open(const std::string& path, int flags, mode_t mode) {
  int number = -1;
  do {
    number = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode);
  } while (number < 0 && errno == EINTR);
  return Descriptor(number);
}

Descriptor Descriptor::duplicate(int number) { return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 0)); }

std::optional<FileStatus> status_of(const std::string& path) {
  FileStatus status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::optional<FileStatus> status_of(int descriptor) {
  FileStatus status{};
  return fstat(descriptor, &status) == 0 ? std::optional(status) : std::nullopt;
}

std::string path_by_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

void allow_descriptors(std::size_t count) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, count));
  setrlimit(RLIMIT_NOFILE, &limit);
}

void enlarge_pipe(int descriptor) {
  constexpr int pipe_bytes = 1 << 20;
  fcntl(descriptor, F_SETPIPE_SZ, pipe_bytes);
}

std::string quoted_path(std::string_view path) {
  constexpr std::size_t longest_path = 500;
  return '"' + printable(path, longest_path) + '"';
}

std::string cannot(std::string_view verb, std::string_view path, int error_number) {
  const std::string cause = std::generic_category().message(error_number);
  return fmt::format("cannot {} {}: {}{}", verb, quoted_path(path), lower_case(cause.substr(0, 1)),
                     cause.substr(1));
}

}  // namespace tenon
