#include "serve/flow_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/hash.h"
#include "base/limits.h"
#include "base/time.h"
#include "serve/refusal.h"

namespace tenon::serve {
namespace {

std::string file_of(const std::string& name) {
  constexpr std::size_t most_bytes = 120;
  const auto is_forbidden = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\' || c == 0x7F; };
  if (name.empty() || name.size() > most_bytes || name.starts_with('.') ||
      std::ranges::any_of(name, is_forbidden))
    throw UsageError(
        fmt::format("A flow's name has 1 to {} characters, no slash, and no dot at its start.", most_bytes));
  return name + std::string(flow_suffix);
}

std::string revision_of(std::string_view text) { return fmt::format("{:016x}", hash_bytes(text, 0)); }

}  // namespace

std::vector<FlowStore::Entry> FlowStore::list() const {
  std::vector<Entry> entries;
  for (const auto& entry : std::filesystem::directory_iterator(workspace_.folder())) {
    const std::string file = entry.path().filename();
    const auto status =
        file.ends_with(flow_suffix) && !file.starts_with('.') ? status_of(entry.path()) : std::nullopt;
    if (!status || !S_ISREG(status->st_mode)) continue;
    entries.push_back({file.substr(0, file.size() - flow_suffix.size()),
                       (status->st_mtim.tv_sec * 1000) + (status->st_mtim.tv_nsec / ns_per_ms)});
  }
  std::ranges::sort(entries, std::greater(), &Entry::modified_ms);
  return entries;
}

FlowStore::Stored FlowStore::load(const std::string& name) const {
  const std::string text = workspace_.read(file_of(name), limits::flow_bytes);
  return {text, revision_of(text)};
}

// It holds among threads and among servers, until the descriptor is closed.
Descriptor FlowStore::lock() const {
  auto folder = Descriptor::open(workspace_.folder(), O_RDONLY | O_DIRECTORY);
  if (!folder.is_open() || flock(folder.number(), LOCK_EX) != 0)
    throw Error(cannot("lock", workspace_.folder()));
  return folder;
}

void FlowStore::expect(const std::string& name, const std::optional<std::string>& revision) const {
  const bool exists = workspace_.has(file_of(name));
  if (exists ? revision == load(name).revision : !revision) return;
  const char* what = exists ? "has been changed elsewhere" : "has been deleted or renamed";
  throw Refusal(Refusal::Status::conflict,
                fmt::format("The flow {} {}.", quoted_path(name), revision ? what : "exists already"));
}

std::string FlowStore::save(const std::string& name, const std::string& text,
                            const std::optional<std::string>& revision) const {
  const Descriptor held = lock();
  expect(name, revision);
  workspace_.write(file_of(name), text);
  return revision_of(text);
}

void FlowStore::rename(const std::string& name, const std::string& new_name,
                       const std::string& revision) const {
  const Descriptor held = lock();
  expect(name, revision);
  if (new_name == name) return;
  expect(new_name, std::nullopt);
  if (std::rename((workspace_.folder() + file_of(name)).c_str(),
                  (workspace_.folder() + file_of(new_name)).c_str()) != 0)
    throw Error(cannot("rename", file_of(name)));
}

void FlowStore::remove(const std::string& name, const std::optional<std::string>& revision) const {
  const Descriptor held = lock();
  if (revision) expect(name, revision);
  if (unlink((workspace_.folder() + file_of(name)).c_str()) != 0)
    throw Refusal(Refusal::Status::not_found, cannot("delete", file_of(name)));
}

}  // namespace tenon::serve
