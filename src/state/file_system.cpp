#include "state/file_system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace tenon::state {
namespace {

constexpr mode_t for_owner = 0600;
constexpr mode_t for_anyone = 0666;

class RealFile final : public File {
 public:
  /// `verb` is what a message says could not be done to `name` when a write fails.
  RealFile(Descriptor file, std::string name, std::string_view verb = "write")
      : file_(std::move(file)), name_(std::move(name)), verb_(verb) {
    if (!file_.is_open()) throw Error(cannot(verb_, name_));
  }

  std::uint64_t size() override {
    const std::optional<FileStatus> status = status_of(file_.number());
    if (!status) throw Error(cannot("read", name_));
    return static_cast<std::uint64_t>(status->st_size);
  }

  void read(std::uint64_t offset, std::span<char> out) override {
    while (!out.empty()) {
      const ssize_t count = pread(file_.number(), out.data(), out.size(), static_cast<off_t>(offset));
      if (count == 0) throw Damaged(fmt::format("{} is cut short", quoted_path(name_)));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Error(cannot("read", name_));
      out = out.subspan(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
  }

  void write(std::uint64_t offset, std::span<const char> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Error(cannot(verb_, name_));
      bytes = bytes.subspan(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
  }

  void truncate(std::uint64_t size) override {
    if (ftruncate(file_.number(), static_cast<off_t>(size)) != 0) throw Error(cannot(verb_, name_));
  }

  void sync() override {
    if (fdatasync(file_.number()) != 0) throw Error(cannot("sync", name_));
  }

 private:
  Descriptor file_;
  std::string name_;
  std::string_view verb_;
};

struct FolderLock final : FileSystem::Lock {
  Descriptor folder;
};

Descriptor open_folder(const std::string& folder) {
  Descriptor opened = Descriptor::open(folder, O_RDONLY | O_DIRECTORY);
  if (!opened.is_open()) throw Error(cannot("open the folder", folder));
  return opened;
}

class RealFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path) override {
    Descriptor file = Descriptor::open(path, O_RDWR);
    if (!file.is_open() && errno == ENOENT) return nullptr;
    return std::make_unique<RealFile>(std::move(file), path);
  }

  std::unique_ptr<File> create(const std::string& path, Readers readers) override {
    const mode_t mode = readers == Readers::owner ? for_owner : for_anyone;
    return std::make_unique<RealFile>(Descriptor::open(path, O_RDWR | O_CREAT | O_TRUNC, mode), path);
  }

  std::unique_ptr<File> create_temporary(const std::string& folder) override {
    Descriptor file = Descriptor::open(folder, O_RDWR | O_TMPFILE, for_owner);
    if (!file.is_open()) {
      // Not every file system has files without names.
      std::string path = folder + "/tenon-spill-XXXXXX";
      file = Descriptor(mkostemp(path.data(), O_CLOEXEC));
      if (file.is_open()) unlink(path.c_str());
    }
    return std::make_unique<RealFile>(std::move(file), folder, "spill to");
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) != 0) throw Error(cannot("replace", to));
  }

  void remove(const std::string& path) noexcept override { unlink(path.c_str()); }

  void make_folder(const std::string& folder) override {
    if (status_of(folder)) return;
    const std::filesystem::path path = std::filesystem::absolute(folder).lexically_normal();
    const std::string parent = (path.has_filename() ? path : path.parent_path()).parent_path();
    make_folder(parent);
    if (mkdir(folder.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
      throw Error(cannot("create the folder", folder));
    sync_folder(parent);
  }

  std::vector<std::string> names_in(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end; at.increment(error))
      names.push_back(at->path().filename());
    if (error) throw Error(cannot("list the folder", folder, error.value()));
    return names;
  }

  void sync_folder(const std::string& folder) override {
    if (fsync(open_folder(folder).number()) != 0) throw Error(cannot("sync the folder", folder));
  }

  std::unique_ptr<Lock> try_lock(const std::string& folder) override {
    auto lock = std::make_unique<FolderLock>();
    lock->folder = open_folder(folder);
    if (flock(lock->folder.number(), LOCK_EX | LOCK_NB) == 0) return lock;
    if (errno != EWOULDBLOCK) throw Error(cannot("lock the folder", folder));
    return nullptr;
  }
};

}  // namespace

FileSystem& real_file_system() {
  static RealFileSystem files;
  return files;
}

}  // namespace tenon::state
