#include "connect/follower.h"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/limits.h"
#include "base/names.h"
#include "connect/file_options.h"

namespace tenon::connect {
namespace {

using namespace std::chrono_literals;

/// Some file systems send no events, and none is asked for about new files.
constexpr std::chrono::milliseconds between_looks = 100ms;
/// A writer goes on with a file that has been renamed until it is told to open the new one.
constexpr std::chrono::seconds stragglers_time = 2s;
constexpr std::chrono::seconds unfinished_line_time = 5s;

}  // namespace

Follower::Follower(Settings settings)
    : settings_(std::move(settings)), events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  allow_descriptors(4 * limits::followed_files);  // Each file takes two.
}

Follower::~Follower() { waits_.interrupt(); }

Follower::Followed Follower::follow(const InputFile& file) {
  if (watched_.size() == limits::followed_files) {
    throw Error(
        fmt::format("cannot follow {}: an input may follow {} files at a time. Move the old ones away",
                    quoted_path(file.name), grouped(limits::followed_files)));
  }
  Watched watched{{std::make_shared<GrowingFile>(file), std::make_shared<Inflow>()}};
  watched.grew_at = watched.named_at = Clock::now();
  if (!has_started_) watched.file->stored_bytes = watched.file->size();
  const std::string path = path_by_descriptor(watched.file->descriptor.number());
  const Inode inode{watched.file->found.status.st_dev, watched.file->found.status.st_ino};
  watched.watch = inotify_add_watch(events_.number(), path.c_str(), IN_MODIFY);
  by_watch_[watched.watch] = inode;
  const Followed& followed = watched_[inode] = std::move(watched);
  return followed;
}

void Follower::start() {
  has_started_ = true;
  thread_ = std::jthread([this] { work(); });
}

std::vector<Follower::Followed> Follower::take_new() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(new_, {});
}

void Follower::work() {
  try {
    for (Clock::time_point due = Clock::now();;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(due - Clock::now());
      if (waits_.wait(events_.number(), static_cast<int>(std::max(left, 0ms).count()))) pass_on_events();
      const Clock::time_point now = Clock::now();
      if (now < due) continue;
      find_new_files(now);
      for (auto known = watched_.begin(); known != watched_.end();) {
        if (look_at(known->second, now)) {
          ++known;
          continue;
        }
        inotify_rm_watch(events_.number(), known->second.watch);
        by_watch_.erase(known->second.watch);
        known = watched_.erase(known);
      }
      // Thousands of files must not keep a core busy.
      due = Clock::now() + std::max<Clock::duration>(between_looks, 20 * (Clock::now() - now));
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
}

void Follower::pass_on_events() {
  std::array<char, 256 * sizeof(inotify_event)> bytes{};
  const ssize_t size = read(events_.number(), bytes.data(), bytes.size());
  // An event about a file has no name after it.
  for (ssize_t at = 0; at < size; at += sizeof(inotify_event)) {
    inotify_event event{};
    std::memcpy(&event, bytes.data() + at, sizeof(event));
    if (const auto known = by_watch_.find(event.wd); known != by_watch_.end())
      watched_.at(known->second).inflow->nudge();
  }
}

void Follower::find_new_files(Clock::time_point now) {
  std::vector<InputFile> files;
  for (const std::string& pattern : settings_.patterns) {
    try {
      std::ranges::move(find_files(settings_.folder, pattern), std::back_inserter(files));
    } catch (const UsageError&) {
      continue;  // Nothing has that name at this moment.
    }
  }
  for (const InputFile& file : files) {
    if (const auto known = watched_.find({file.status.st_dev, file.status.st_ino}); known != watched_.end()) {
      known->second.named_at = now;
      continue;
    }
    const auto is_unread_forerunner = [&file](const auto& known) {
      const GrowingFile& other = *known.second.file;
      return other.found.name == file.name && other.position < other.size();
    };
    if (file.is_pipe() || settings_.is_off_limits(file) ||
        std::ranges::any_of(watched_, is_unread_forerunner))
      continue;
    try {
      Followed followed = follow(file);
      const std::lock_guard lock(mutex_);
      new_.push_back(std::move(followed));
    } catch (const Error& error) {
      // It may have been renamed meanwhile, or not have its permissions yet.
      if (status_of(file.path) && complaints_.insert(file.name).second)
        settings_.warn(fmt::format("{}. Trying again.", error.what()));
    }
  }
}

bool Follower::look_at(Watched& watched, Clock::time_point now) const {
  GrowingFile& file = *watched.file;
  const std::string name = quoted_path(file.found.name);
  if (file.was_cut_back) {
    settings_.warn(name + " has been cut back or written over, so it is read again from its start.");
    return false;
  }
  if (const std::uint64_t size = file.size(); std::exchange(watched.size, size) != size) {
    watched.grew_at = now;
    watched.inflow->nudge();
  }
  if (now - std::max(watched.named_at, watched.grew_at) >= stragglers_time) {
    file.is_retired = true;
    watched.inflow->nudge();
    return false;
  }
  if (file.is_within_line && watched.inflow->is_caught_up() &&
      now - watched.grew_at >= unfinished_line_time &&
      compression_of_path(file.found.name) == Compression::none &&
      !std::exchange(watched.has_been_told_of, true)) {
    settings_.warn(
        name +
        " stops in the middle of a line, which is not read until it ends. If the file is complete, "
        "give its stream follow = false.");
  }
  return true;
}

}  // namespace tenon::connect
