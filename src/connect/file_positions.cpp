#include "connect/file_positions.h"

#include <fmt/core.h>

#include <map>

#include "base/bytes.h"
#include "base/time.h"
#include "format/unicode.h"

namespace tenon::connect {
namespace {

std::vector<FileStart> starts_of(std::span<const InputFile> files) {
  std::vector<FileStart> starts;
  for (const InputFile& file : files) starts.push_back({FilePosition::start_of(file)});
  return starts;
}

}  // namespace

FilePosition FilePosition::start_of(const InputFile& file) {
  return {file.status.st_ino, static_cast<std::uint64_t>(file.status.st_size),
          (file.status.st_mtim.tv_sec * ns_per_second) + file.status.st_mtim.tv_nsec};
}

FilePosition FilePosition::of(const run::Bookmark& bookmark) {
  return ByteReader(bookmark.position).get<FilePosition>();
}

format::Mark FilePosition::furthest_of(const run::Bookmark& bookmark) {
  return ByteReader(bookmark.furthest).get<FilePosition>().mark;
}

std::string FilePosition::text() const {
  ByteWriter out;
  out.put(*this);
  return out.string();
}

bool FilePosition::is_untouched(const InputFile& file) const {
  const FilePosition now = start_of(file);
  return inode == now.inode && size == now.size && modified_ns == now.modified_ns;
}

void refuse_changed(const std::string& name, std::string_view how) {
  throw Error(fmt::format(
      "the input {} {} since the checkpoint, so the run can't go on from there. Put it back as it "
      "was, or name another checkpoint folder to start from the beginning",
      quoted_path(name), how));
}

std::vector<FileStart> find_stored(std::span<const InputFile> files, const run::Resumption& resumption) {
  std::vector<FileStart> starts = starts_of(files);
  if (!resumption.is_known) return starts;
  // A list may name one file twice.
  std::multimap<std::string, std::size_t> unclaimed;
  for (std::size_t i = 0; i < resumption.bookmarks.size(); ++i)
    unclaimed.emplace(resumption.bookmarks[i].name, i);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].is_pipe()) continue;
    const std::string name = format::repaired_utf8(files[i].name);
    const auto known = unclaimed.lower_bound(name);
    if (known == unclaimed.end() || known->first != name) {
      if (resumption.rereads) continue;
      refuse_changed(name, "has been added");
    }
    const run::Bookmark& bookmark = resumption.bookmarks[known->second];
    const FilePosition saved = FilePosition::of(bookmark);
    if (saved.size != starts[i].position.size && (bookmark.has_ended || !resumption.rereads))
      refuse_changed(name, saved.size < starts[i].position.size ? "has grown" : "has shrunk");
    starts[i].position.mark = saved.mark;
    starts[i].bookmark = known->second;
    unclaimed.erase(known);
  }
  if (!unclaimed.empty() && !resumption.rereads) refuse_changed(unclaimed.begin()->first, "has gone");
  return starts;
}

std::vector<FileStart> find_followed(std::span<const InputFile> files, const run::Resumption& resumption,
                                     FunctionRef<bool(const InputFile&, const format::Mark&)> begins_with,
                                     FunctionRef<void(const std::string&)> warn) {
  std::vector<FileStart> starts = starts_of(files);
  std::map<std::uint64_t, std::size_t> by_inode;
  std::map<std::string, std::size_t> by_name;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].is_pipe()) continue;
    by_inode.emplace(files[i].status.st_ino, i);
    by_name.emplace(format::repaired_utf8(files[i].name), i);
  }
  std::vector<bool> is_found(resumption.bookmarks.size());
  const auto claim = [&](std::size_t bookmark, const auto& index, const auto& key) {
    const auto file = index.find(key);
    const format::Mark mark = FilePosition::furthest_of(resumption.bookmarks[bookmark]);
    if (is_found[bookmark] || file == index.end() || starts[file->second].bookmark ||
        (resumption.bookmarks[bookmark].has_ended && mark.bytes == 0) ||
        !begins_with(files[file->second], mark))
      return;
    starts[file->second].position.mark = FilePosition::of(resumption.bookmarks[bookmark]).mark;
    starts[file->second].bookmark = bookmark;
    is_found[bookmark] = true;
  };
  // The later of two bookmarks for one file is that of its rows since it was last cut back. A name serves
  // where the files have been copied.
  for (std::size_t i = is_found.size(); i-- > 0;)
    claim(i, by_inode, FilePosition::of(resumption.bookmarks[i]).inode);
  for (std::size_t i = is_found.size(); i-- > 0;) claim(i, by_name, resumption.bookmarks[i].name);

  // A file that had been given up may have come back, and grown. It goes on from its mark as a new partition.
  for (FileStart& start : starts) {
    if (start.bookmark && resumption.bookmarks[*start.bookmark].has_ended && !resumption.rereads)
      start.bookmark.reset();
  }
  for (std::size_t i = 0; i < is_found.size(); ++i) {
    const run::Bookmark& bookmark = resumption.bookmarks[i];
    if (is_found[i] || bookmark.has_ended) continue;
    const auto same = by_inode.find(FilePosition::of(bookmark).inode);
    if (same != by_inode.end() && !starts[same->second].bookmark &&
        files[same->second].name == bookmark.name && !resumption.rereads) {
      throw Error(fmt::format(
          "the input {} has been cut back or written over since the checkpoint. Put it back as it "
          "was, or pass --rebuild to go on with it as a new file",
          quoted_path(bookmark.name)));
    }
    warn(fmt::format(
        "the file that was {} at the checkpoint is gone. What it had from line {} on is not read.",
        quoted_path(bookmark.name), std::max<std::uint64_t>(FilePosition::of(bookmark).mark.line, 1)));
  }
  return starts;
}

}  // namespace tenon::connect
