#include "state/appended_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/hash.h"
#include "base/names.h"

namespace tenon::state {

// The last bytes tell this file from another that has been put in its place.
std::string AppendedFile::mark_at(std::uint64_t size) {
  constexpr std::uint64_t most_hashed_bytes = 4096;
  std::string tail(std::min(size, most_hashed_bytes), '\0');
  file_->read(size - tail.size(), tail);
  ByteWriter mark;
  mark.put(size, hash_bytes(tail, 0));
  return mark.string();
}

void AppendedFile::check(std::string_view mark) {
  const auto size = ByteReader(mark).get<std::uint64_t>();
  file_ = files_.open(path_);
  if (size == 0 || (file_ && file_->size() >= size && mark_at(size) == mark)) return;
  throw Error(
      fmt::format("the output {} {}, and the checkpoint counts on its first {}. Put it back, or name "
                  "another file for the results that are still to come",
                  quoted_path(path_), file_ ? "has been changed" : "is gone", counted(size, "byte")));
}

void AppendedFile::begin(std::string_view mark) {
  size_ = mark.empty() ? 0 : ByteReader(mark).get<std::uint64_t>();
  if (size_ > 0) {
    if (file_->size() > size_) file_->truncate(size_);
    return;
  }
  file_ = files_.create(path_, FileSystem::Readers::anyone);
  const std::string folder = std::filesystem::path(path_).parent_path();
  files_.sync_folder(folder.empty() ? "." : folder);
}

void AppendedFile::write(std::span<const char> bytes) {
  file_->write(size_, bytes);
  size_ += bytes.size();
}

std::string AppendedFile::mark() { return mark_at(size_); }

}  // namespace tenon::state
