#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

// All that spills and checkpoints ask of a disk, so that a test can stand in for one that loses power. Every
// call throws an Error that names the path and the cause.
namespace tenon::state {

class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() = 0;
  /// Fills all of `out`. Throws Damaged if the file ends first.
  virtual void read(std::uint64_t offset, std::span<char> out) = 0;
  virtual void write(std::uint64_t offset, std::span<const char> bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  /// Any thread, while another writes. A sync that has failed must not be tried again: the kernel has
  /// dropped the pages.
  virtual void sync() = 0;
};

class FileSystem {
 public:
  enum class Readers : std::uint8_t { owner, anyone };

  /// Held until it is destroyed, or the process ends.
  struct Lock {
    virtual ~Lock() = default;
  };

  virtual ~FileSystem() = default;

  /// Null if there is none.
  virtual std::unique_ptr<File> open(const std::string& path) = 0;
  /// Empties one that is there.
  virtual std::unique_ptr<File> create(const std::string& path, Readers readers) = 0;
  /// It has no name, so nothing is left of it however the process ends.
  virtual std::unique_ptr<File> create_temporary(const std::string& folder) = 0;
  /// It replaces what is there in one step.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Never fails: what stays is found and removed later.
  virtual void remove(const std::string& path) noexcept = 0;

  /// With its parents, and so that it outlasts a crash. It may be there already.
  virtual void make_folder(const std::string& folder) = 0;
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;
  /// Makes the names in it outlast a crash.
  virtual void sync_folder(const std::string& folder) = 0;
  /// Null if another holds it.
  virtual std::unique_ptr<Lock> try_lock(const std::string& folder) = 0;
};

FileSystem& real_file_system();

}  // namespace tenon::state
