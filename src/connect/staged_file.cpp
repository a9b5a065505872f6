#include "connect/staged_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>

#include "base/error.h"
#include "connect/paths.h"

namespace tenon::connect {
namespace {

constexpr mode_t everyone_reads_and_writes = 0666;

// A signal handler may take no lock, so the hidden names stand in a fixed table.
std::array<std::atomic<const char*>, 1024> hidden_paths;

void swap_entry(const char* from, const char* to) {
  for (auto& entry : hidden_paths) {
    if (const char* expected = from; entry.compare_exchange_strong(expected, to)) return;
  }
}

bool give_name(int descriptor, const std::string& path) {
  return linkat(AT_FDCWD, path_by_descriptor(descriptor).c_str(), AT_FDCWD, path.c_str(),
                AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

StagedFile::StagedFile(std::string name, std::string path, Naming naming)
    : name_(std::move(name)), path_(std::move(path)) {
  const auto old = status_of(path_);
  const mode_t mode = old ? old->st_mode & ACCESSPERMS : everyone_reads_and_writes;
  if (naming == Naming::none_if_possible) {
    file_ = Descriptor::open(folder_of(path_) + '.', O_TMPFILE | O_WRONLY, mode);
    // Without /proc it could never be given a name.
    if (file_.is_open() && !status_of(path_by_descriptor(file_.number()))) file_ = Descriptor();
  }
  if (!file_.is_open()) {
    choose_hidden_name();
    file_ = Descriptor::open(hidden_path_, O_CREAT | O_EXCL | O_WRONLY, mode);
  }
  if (!file_.is_open()) {
    forget_hidden_name();
    throw Error(cannot("create", name_));
  }
  if (old) {
    // Only root can give a file away, and anyone else may not be in its group.
    [[maybe_unused]] const bool has_group = fchown(file_.number(), old->st_uid, old->st_gid) == 0 ||
                                            fchown(file_.number(), static_cast<uid_t>(-1), old->st_gid) == 0;
    fchmod(file_.number(), mode);
  }
}

StagedFile::~StagedFile() {
  if (!hidden_path_.empty()) unlink(hidden_path_.c_str());
  forget_hidden_name();
}

void StagedFile::publish() {
  if (published_) return;
  if (hidden_path_.empty() && !give_name(file_.number(), path_)) {
    // A link replaces nothing, but a renaming does.
    if (errno != EEXIST) throw Error(cannot("create", name_));
    choose_hidden_name();
    if (!give_name(file_.number(), hidden_path_)) throw Error(cannot("replace", name_));
  }
  if (!hidden_path_.empty() && std::rename(hidden_path_.c_str(), path_.c_str()) != 0) {
    throw Error(cannot("replace", name_));
  }
  forget_hidden_name();
  published_ = true;
}

void StagedFile::choose_hidden_name() {
  static std::atomic<unsigned> count = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  hidden_path_ = fmt::format("{}.tenon-{}-{:x}-{}.tmp", folder_of(path_), getpid(), now, count++);
  swap_entry(nullptr, hidden_path_.c_str());
}

void StagedFile::forget_hidden_name() {
  if (hidden_path_.empty()) return;
  swap_entry(hidden_path_.c_str(), nullptr);
  hidden_path_.clear();
}

void remove_staged_files() noexcept {
  for (const auto& entry : hidden_paths) {
    if (const char* path = entry.load()) unlink(path);
  }
}

}  // namespace tenon::connect
