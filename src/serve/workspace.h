#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "connect/confinement.h"
#include "connect/staged_file.h"

namespace tenon::serve {

using connect::flow_suffix;

/// The folder that the canvas may read and write. Paths are relative to it. Any thread.
class Workspace {
 public:
  /// Creates it, and its folders `results` and `downloads`.
  explicit Workspace(const std::string& folder);

  /// It ends in a slash.
  const std::string& folder() const { return folder_; }

  struct Listing {
    /// Paths with their sizes, in order. Flows and hidden files are left out.
    std::map<std::string, std::uint64_t> files;
    bool is_cut = false;
  };
  Listing list() const;

  bool has(const std::string& path) const;
  Descriptor open(const std::string& path) const;
  /// At most `most_bytes` and one more.
  std::string read(const std::string& path, std::size_t most_bytes) const;
  /// All or nothing, also if the power fails.
  void write(const std::string& path, std::string_view bytes) const;

  struct Piece {
    std::string path;
    std::uint64_t offset = 0;
    std::string_view bytes;
    bool is_last = false;
    bool replaces = false;
  };
  /// The file appears with its last piece.
  void upload(const Piece& piece);

 private:
  struct Upload {
    std::unique_ptr<connect::StagedFile> file;
    std::uint64_t bytes = 0;
    std::chrono::steady_clock::time_point fed_at;
  };

  std::unique_ptr<connect::StagedFile> stage(const std::string& path) const;
  void publish(connect::StagedFile& file, const std::string& path) const;

  std::string folder_;
  std::mutex mutex_;
  std::map<std::string, Upload> uploads_;
};

}  // namespace tenon::serve
