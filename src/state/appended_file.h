#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "state/file_system.h"

namespace tenon::state {

/// An output that only grows, and that a later run cuts back to where a checkpoint marked it. One thread at a
/// time, but for `sync`.
class AppendedFile {
 public:
  /// Touches nothing yet.
  AppendedFile(FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  /// Throws an Error if the file no longer has what was marked. Changes nothing.
  void check(std::string_view mark);
  /// With the mark that was checked, or with none for an empty file.
  void begin(std::string_view mark);

  void write(std::span<const char> bytes);
  std::string mark();
  /// Makes all that was marked outlast a crash.
  void sync() { file_->sync(); }

 private:
  std::string mark_at(std::uint64_t size);

  FileSystem& files_;
  std::string path_;
  std::unique_ptr<File> file_;
  std::uint64_t size_ = 0;
};

}  // namespace tenon::state
