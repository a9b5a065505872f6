#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tenon {

/// An open file, closed with this object.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  /// Not open if it fails, and `errno` says why.
  static Descriptor open(const std::string& path, int flags, mode_t mode = 0);
  static Descriptor duplicate(int number);

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_ = -1;
};

using FileStatus = struct stat;

/// Follows symbolic links. If there is none, `errno` says why.
std::optional<FileStatus> status_of(const std::string& path);
std::optional<FileStatus> status_of(int descriptor);

inline bool same_file(const FileStatus& a, const FileStatus& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/// A path that leads to an open file, even one that has no name.
std::string path_by_descriptor(int descriptor);

/// Raises the number of files that the process may have open, as far as it may.
void allow_descriptors(std::size_t count);

/// Asks for a larger buffer if this is a pipe, so that its two ends take turns less often.
void enlarge_pipe(int descriptor);

/// A path as it may stand in a message, in quotes.
std::string quoted_path(std::string_view path);

/// `cannot read "a.csv": permission denied`.
std::string cannot(std::string_view verb, std::string_view path, int error_number = errno);

}  // namespace tenon
