#include "connect/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.h"
#include "base/limits.h"
#include "base/thread_time.h"
#include "connect/paths.h"

namespace tenon::connect {
namespace {

constexpr std::size_t held_back_bytes = std::size_t{1} << 20;

// The last link may lead to a file that is not there yet.
std::string follow_links(std::string path) {
  constexpr int most_links = 40;
  std::array<char, PATH_MAX> buffer{};
  for (int i = 0; i < most_links; ++i) {
    const ssize_t size = readlink(path.c_str(), buffer.data(), buffer.size());
    if (size <= 0) break;
    path =
        (buffer.front() == '/' ? "" : folder_of(path)).append(buffer.data(), static_cast<std::size_t>(size));
  }
  return path;
}

bool is_same(const std::optional<FileStatus>& a, const std::optional<FileStatus>& b) {
  return a && b && same_file(*a, *b);
}

}  // namespace

Destination::Destination(const std::string& folder, const std::string& written)
    : name(written == standard_stream ? "stdout" : written), path(resolve_path(folder, written)) {
  const bool is_standard = path == standard_stream;
  status = is_standard ? status_of(STDOUT_FILENO) : status_of(path);
  if (!status && (errno != ENOENT || is_standard)) throw UsageError(cannot("write", name));
  if (path.ends_with('/') || (status && S_ISDIR(status->st_mode)))
    throw UsageError(cannot("write", name, EISDIR));
  // Under `>> log`, /dev/stdout leads to a file that must be neither replaced nor started over.
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!is_same(status, status_of(descriptor))) continue;
    way = Way::standard;
    standard_descriptor = descriptor;
    return;
  }
  if (status && access(path.c_str(), W_OK) != 0) throw UsageError(cannot("write", name));
  const std::string target = follow_links(path);
  if (status && !(S_ISREG(status->st_mode) && is_same(status, status_of(target)))) {
    way = Way::in_place;
    return;
  }
  path = target;
  if (access((folder_of(path) + '.').c_str(), W_OK | X_OK) == 0) return;
  if (errno != ENOENT) throw UsageError(cannot("create", name));
  throw UsageError(fmt::format("cannot create {}: there is no folder {}", quoted_path(name),
                               quoted_path(folder_of(path))));
}

bool Destination::collides_with(const Destination& other) const {
  if (status || other.status) return is_same(status, other.status) && S_ISREG(status->st_mode);
  const std::string folder = folder_of(path);
  const std::string other_folder = folder_of(other.path);
  return path.substr(folder.size()) == other.path.substr(other_folder.size()) &&
         is_same(status_of(folder + '.'), status_of(other_folder + '.'));
}

std::uint64_t Delivery::cached_bytes() const {
  return input_bytes < limits::vast_input_bytes ? limits::cached_output_bytes
                                                : limits::cached_output_bytes_of_vast_input;
}

OutputFile::OutputFile(const Destination& destination, Delivery& delivery)
    : name_(destination.name),
      delivery_(delivery),
      discards_(is_same(destination.status, status_of("/dev/null"))) {
  switch (destination.way) {
    case Destination::Way::replace:
      descriptor_ = staged_.emplace(name_, destination.path).descriptor();
      if (!delivery.endless) reservation_.emplace(descriptor_);
      return;
    case Destination::Way::in_place:
      stream_ = Descriptor::open(destination.path, O_WRONLY | O_TRUNC);
      if (!stream_.is_open()) throw Error(cannot("write", name_));
      descriptor_ = stream_.number();
      // Closing a FIFO tells its reader that this was all.
      if (S_ISFIFO(destination.status->st_mode)) delivery_.irrevocable = true;
      break;
    case Destination::Way::standard: descriptor_ = destination.standard_descriptor;
  }
  enlarge_pipe(descriptor_);
}

// With checkpoints, what has gone to a stream must be there before the next, and a file is written whole.
bool OutputFile::passes_on_at_once() const {
  return delivery_.has_checkpoints ? !staged_ : delivery_.endless;
}

std::size_t OutputFile::least_write_bytes() const {
  if (passes_on_at_once() || (delivery_.is_prompt && !staged_)) return 0;
  if (staged_) return limits::aligned_write_bytes;
  return written_ == 0 ? held_back_bytes : limits::gathered_bytes;
}

std::size_t OutputFile::most_left_over_bytes() const {
  return writes_stretches() ? limits::aligned_write_bytes : 0;
}

void OutputFile::write(std::span<const char> bytes) {
  do {
    Buffer<char> part;
    part.append(bytes.first(std::min(bytes.size(), limits::aligned_write_bytes)));
    bytes = bytes.subspan(part.size());
    write(std::move(part));
  } while (!bytes.empty());
}

void OutputFile::write(Buffer<char> bytes) {
  held_.add(std::move(bytes));
  if (held_.size() < least_write_bytes()) return;
  if (writes_stretches()) {
    pass_on_stretch();
    return;
  }
  pass_on_all();
  if (staged_ && written_ > 0) staged_->publish();
}

// Only for a file that has not appeared, so that no one is reading what leaves the cache.
void OutputFile::pass_on_stretch() {
  const std::size_t bytes = held_.size() - (held_.size() % limits::aligned_write_bytes);
  begin_writes(bytes);
  const auto start = thread_time();
  for (std::size_t done = 0; done < bytes; done += write_size_.bytes()) write_held(write_size_.bytes());
  write_size_.note(bytes, thread_time() - start);
  if (written_ <= delivery_.cached_bytes()) return;
  if (!write_behind_) write_behind_.emplace(descriptor_, delivery_.cached_bytes());
  write_behind_->extend(written_);
}

void OutputFile::prepare() {
  pass_on_all();
  if (!staged_) return;
  write_behind_.reset();
  if (reservation_ && !reservation_->cut_back(written_)) throw Error(cannot("write", name_));
  // A network file system tells of a failed write only when a descriptor is closed.
  if (const int copy = dup(descriptor_); copy >= 0 && close(copy) != 0) throw Error(cannot("write", name_));
}

void OutputFile::commit() {
  if (staged_) staged_->publish();
}

std::optional<std::size_t> OutputFile::terminal_width() const {
  constexpr std::size_t usual_width = 80;
  winsize size{};
  if (ioctl(descriptor_, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : usual_width;
}

void OutputFile::pass_on_all() {
  if (held_.size() == 0) return;
  begin_writes(held_.size());
  write_held(held_.size());
}

void OutputFile::begin_writes(std::size_t bytes) {
  if (!discards_ && (!staged_ || delivery_.endless)) delivery_.irrevocable = true;
  if (written_ == 0 && delivery_.before_terminal_output && terminal_width())
    delivery_.before_terminal_output();
  written_ += bytes;
  if (reservation_) reservation_->cover(written_, delivery_.cached_bytes());
}

void OutputFile::write_held(std::size_t bytes) {
  if (held_.write_to(descriptor_, bytes)) return;
  if (errno == EPIPE || errno == ECONNRESET) throw OutputClosed();
  throw Error(cannot("write", name_));
}

}  // namespace tenon::connect
