#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "connect/paths.h"
#include "format/reader.h"
#include "run/source.h"

// Where a file stood at a checkpoint, and whether it is still that file.
namespace tenon::connect {

struct FilePosition {
  /// As the run found it.
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  format::Mark mark;

  static FilePosition start_of(const InputFile& file);
  /// Throws Damaged.
  static FilePosition of(const run::Bookmark& bookmark);
  std::string text() const;

  /// Whether there is no sign that the file has been written since.
  bool is_untouched(const InputFile& file) const;
};

/// A file of a run that has checkpoints.
struct FileStart {
  FilePosition position;
  /// Which of the bookmarks is about it.
  std::optional<std::size_t> bookmark;

  run::Start start() const { return {position.text(), bookmark}; }
};

[[noreturn]] void refuse_changed(const std::string& name, std::string_view how);

/// For files that do not grow, which go by their names. It throws an Error if one has come, gone, or changed
/// its size. A rebuild may go on with more or other rows than those that were still to be read.
std::vector<FileStart> find_stored(std::span<const InputFile> files, const run::Resumption& resumption);

/// For followed files, which may have been renamed. `begins_with` says whether a file has the rows before a
/// mark.
std::vector<FileStart> find_followed(std::span<const InputFile> files, const run::Resumption& resumption,
                                     FunctionRef<bool(const InputFile&, const format::Mark&)> begins_with,
                                     FunctionRef<void(const std::string&)> warn);

}  // namespace tenon::connect
