#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "state/file_system.h"

namespace tenon::state {

/// A file system in memory that can fail at any one of its changes, and lose what has not been synced.
class FakeDisk final : public FileSystem {
 public:
  /// No part of the product catches it.
  struct Crash {};

  enum class Fault : std::uint8_t {
    crash,  ///< This change and all later ones throw Crash.
    full,   ///< They throw an Error, and a sync that fails drops what it was to write.
  };

  /// Counts from the next change, which is 0.
  void fail_at(std::size_t change, Fault fault) {
    fails_at_ = changes_ + change;
    fault_ = fault;
  }
  std::size_t changes() const { return changes_; }
  bool has_failed() const { return fails_at_ && changes_ > *fails_at_; }
  /// Anything else that a crash can come before or after, such as a server's commit.
  void change() {
    const std::lock_guard lock(mutex_);
    ++changes_;
    if (!has_failed()) return;
    if (fault_ == Fault::crash) throw Crash();
    throw Error("cannot write: no space left on device");
  }

  /// The process has ended, and the machine goes on.
  void restart() { fails_at_.reset(); }

  /// Each change of a name that was not synced may or may not have reached the disk, and so may each write.
  void cut_power(std::minstd_rand& random) {
    restart();
    for (const Naming& naming : std::exchange(unsynced_names_, {})) {
      if (random() % 2 == 0) apply(naming, synced_names_);
    }
    names_ = synced_names_;
    for (const auto& [path, content] : names_) {
      const std::size_t common = std::min(content->bytes.size(), content->synced.size());
      switch (random() % 4) {
        case 0: content->bytes = content->synced; break;
        case 1: content->bytes.resize(common + (random() % (content->bytes.size() - common + 1))); break;
        case 2:
          std::fill(content->bytes.begin() + static_cast<std::ptrdiff_t>(common), content->bytes.end(), '\0');
          break;
        default: break;
      }
      content->synced = content->bytes;
    }
  }

  /// By path.
  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> all;
    for (const auto& [path, content] : names_) all[path] = content->bytes;
    return all;
  }
  std::string& bytes_of(const std::string& path) { return names_.at(path)->bytes; }
  std::size_t bytes_written() const { return bytes_written_; }

  std::unique_ptr<File> open(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    return names_.contains(path) ? std::make_unique<FakeFile>(*this, names_.at(path)) : nullptr;
  }

  std::unique_ptr<File> create(const std::string& path, Readers /*readers*/) override {
    const std::lock_guard lock(mutex_);
    change();
    if (!names_.contains(path)) name({"", path, std::make_shared<Content>()});
    names_.at(path)->bytes.clear();
    return open(path);
  }

  std::unique_ptr<File> create_temporary(const std::string& /*folder*/) override {
    return std::make_unique<FakeFile>(*this, std::make_shared<Content>());
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    change();
    name({from, to, names_.at(from)});
  }

  void remove(const std::string& path) noexcept override {
    const std::lock_guard lock(mutex_);
    if (!(has_failed() && fault_ == Fault::crash)) name({path, "", nullptr});
  }

  void make_folder(const std::string& /*folder*/) override {}

  std::vector<std::string> names_in(const std::string& folder) override {
    std::vector<std::string> names;
    for (const auto& [path, content] : names_) {
      if (folder_of(path) == folder) names.push_back(path.substr(folder.size() + 1));
    }
    return names;
  }

  void sync_folder(const std::string& folder) override {
    const std::lock_guard lock(mutex_);
    change();
    std::erase_if(unsynced_names_, [&](const Naming& naming) {
      if (folder_of(naming.to.empty() ? naming.from : naming.to) != folder) return false;
      apply(naming, synced_names_);
      return true;
    });
  }

  std::unique_ptr<Lock> try_lock(const std::string& /*folder*/) override { return std::make_unique<Lock>(); }

 private:
  struct Content {
    std::string bytes;
    std::string synced;
  };
  using Names = std::map<std::string, std::shared_ptr<Content>>;

  /// A file gets a name, loses one, or both.
  struct Naming {
    std::string from;
    std::string to;
    std::shared_ptr<Content> content;
  };

  class FakeFile final : public File {
   public:
    FakeFile(FakeDisk& disk, std::shared_ptr<Content> content) : disk_(disk), content_(std::move(content)) {}

    std::uint64_t size() override { return content_->bytes.size(); }

    void read(std::uint64_t offset, std::span<char> out) override {
      if (offset + out.size() > size()) throw Damaged("a file is cut short");
      content_->bytes.copy(out.data(), out.size(), offset);
    }

    void write(std::uint64_t offset, std::span<const char> bytes) override {
      if (bytes.empty()) return;
      const std::lock_guard lock(disk_.mutex_);
      disk_.change();
      disk_.bytes_written_ += bytes.size();
      content_->bytes.resize(std::max(size(), offset + bytes.size()));
      content_->bytes.replace(offset, bytes.size(), bytes.data(), bytes.size());
    }

    void truncate(std::uint64_t size) override {
      const std::lock_guard lock(disk_.mutex_);
      disk_.change();
      content_->bytes.resize(size);
    }

    void sync() override {
      const std::lock_guard lock(disk_.mutex_);
      try {
        disk_.change();
      } catch (const Error&) {
        content_->bytes = content_->synced;
        throw;
      }
      content_->synced = content_->bytes;
    }

   private:
    FakeDisk& disk_;
    std::shared_ptr<Content> content_;
  };

  static std::string folder_of(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash);
  }

  static void apply(const Naming& naming, Names& names) {
    names.erase(naming.from);
    if (naming.content) names[naming.to] = naming.content;
  }

  void name(Naming naming) {
    apply(naming, names_);
    unsynced_names_.push_back(std::move(naming));
  }

  std::recursive_mutex mutex_;
  Names names_;
  Names synced_names_;
  std::vector<Naming> unsynced_names_;
  std::size_t changes_ = 0;
  std::size_t bytes_written_ = 0;
  std::optional<std::size_t> fails_at_;
  Fault fault_ = Fault::crash;
};

}  // namespace tenon::state
