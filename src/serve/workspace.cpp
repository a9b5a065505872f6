#include "serve/workspace.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "connect/confinement.h"
#include "connect/paths.h"
#include "serve/refusal.h"

namespace tenon::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed = 2000;
constexpr std::size_t most_visited = 50'000;
constexpr std::size_t most_uploads = 8;

void append(const connect::StagedFile& file, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.descriptor(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw Error(cannot("write", path));
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace

Workspace::Workspace(const std::string& folder) {
  std::error_code error;
  fs::create_directories(fs::path(folder) / "results", error);
  if (!error) fs::create_directories(fs::path(folder) / "downloads", error);
  if (error) throw UsageError(cannot("create the workspace", folder, error.value()));
  folder_ = fs::canonical(folder) / "";
}

Workspace::Listing Workspace::list() const {
  Listing listing;
  std::size_t visited = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder_, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    listing.is_cut = listing.files.size() == most_listed || ++visited > most_visited;
    if (listing.is_cut) break;
    const std::string path = entry->path().string().substr(folder_.size());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code gone;
               !entry->is_symlink(gone) && entry->is_regular_file(gone) && !path.ends_with(flow_suffix)) {
      if (const std::uint64_t bytes = entry->file_size(gone); !gone) listing.files[path] = bytes;
    }
  }
  return listing;
}

bool Workspace::has(const std::string& path) const {
  return status_of(connect::path_inside(folder_, path)).has_value();
}

Descriptor Workspace::open(const std::string& path) const {
  // To open a pipe would otherwise wait for its writer.
  auto file = Descriptor::open(connect::path_inside(folder_, path), O_RDONLY | O_NONBLOCK);
  if (!file.is_open()) throw Refusal(Refusal::Status::not_found, cannot("read", path));
  if (const auto status = status_of(file.number()); !status || !S_ISREG(status->st_mode))
    throw Refusal(Refusal::Status::not_found, quoted_path(path) + " is no ordinary file");
  return file;
}

std::string Workspace::read(const std::string& path, std::size_t most_bytes) const {
  const Descriptor file = open(path);
  std::string text(std::min<std::size_t>(status_of(file.number()).value().st_size, most_bytes + 1), '\0');
  if (::read(file.number(), text.data(), text.size()) != std::ssize(text)) throw Error(cannot("read", path));
  return text;
}

std::unique_ptr<connect::StagedFile> Workspace::stage(const std::string& path) const {
  const std::string whole = connect::path_inside(folder_, path);
  std::error_code error;
  fs::create_directories(connect::folder_of(whole), error);
  if (error) throw UsageError(cannot("create the folder of", path, error.value()));
  if (fs::is_directory(whole, error)) throw UsageError(quoted_path(path) + " is a folder");
  return std::make_unique<connect::StagedFile>(path, whole);
}

void Workspace::publish(connect::StagedFile& file, const std::string& path) const {
  if (fsync(file.descriptor()) != 0) throw Error(cannot("write", path));
  file.publish();
  const auto parent = Descriptor::open(connect::folder_of(folder_ + path), O_RDONLY | O_DIRECTORY);
  if (!parent.is_open() || fsync(parent.number()) != 0) throw Error(cannot("write", path));
}

void Workspace::write(const std::string& path, std::string_view bytes) const {
  const auto file = stage(path);
  append(*file, bytes, path);
  publish(*file, path);
}

void Workspace::upload(const Piece& piece) {
  if (piece.path.ends_with(flow_suffix)) throw UsageError("This is a flow. Import it instead.");
  const std::scoped_lock lock(mutex_);
  // An upload that fails is thereby dropped.
  auto own = uploads_.extract(piece.path);
  if (!piece.replaces && has(piece.path))
    throw Refusal(Refusal::Status::conflict,
                  fmt::format("There is a file {} already.", quoted_path(piece.path)));
  if (piece.offset != 0 && (own.empty() || own.mapped().bytes != piece.offset))
    throw UsageError(
        fmt::format("The upload of {} was interrupted. Start it again.", quoted_path(piece.path)));
  Upload upload = piece.offset == 0 ? Upload{stage(piece.path)} : std::move(own.mapped());
  append(*upload.file, piece.bytes, piece.path);
  if (piece.is_last) return publish(*upload.file, piece.path);

  upload.bytes += piece.bytes.size();
  upload.fed_at = std::chrono::steady_clock::now();
  if (uploads_.size() == most_uploads)
    uploads_.erase(
        std::ranges::min_element(uploads_, {}, [](const auto& other) { return other.second.fed_at; }));
  uploads_.emplace(piece.path, std::move(upload));
}

}  // namespace tenon::serve
