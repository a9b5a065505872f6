#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "connect/growing_file.h"

namespace tenon::connect {

/// Watches the files that some paths and globs name: it wakes the readers of those that grow, finds those
/// that are new, and retires those that have been rotated away or deleted. A file is known by its inode, so
/// one that is renamed within a glob is not read twice.
class Follower {
 public:
  struct Settings {
    std::string folder;
    std::vector<std::string> patterns;
    /// Whether a new file must not be read, as the run's own outputs must not.
    std::function<bool(const InputFile&)> is_off_limits;
    std::function<void(const std::string& message)> warn;
  };

  struct Followed {
    std::shared_ptr<GrowingFile> file;
    std::shared_ptr<Inflow> inflow;
  };

  explicit Follower(Settings settings);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  /// Before `start`, for a file that is there from the start.
  Followed follow(const InputFile& file);
  void start();
  /// The files found since the last call. Throws what has gone wrong on its thread.
  std::vector<Followed> take_new();

 private:
  using Clock = std::chrono::steady_clock;
  using Inode = std::pair<dev_t, ino_t>;

  struct Watched : Followed {
    int watch = -1;
    std::uint64_t size = 0;
    Clock::time_point grew_at;
    /// When a pattern last named it.
    Clock::time_point named_at;
    bool has_been_told_of = false;
  };

  void work();
  void pass_on_events();
  void find_new_files(Clock::time_point now);
  /// Returns whether it is still to be followed.
  bool look_at(Watched& watched, Clock::time_point now) const;

  const Settings settings_;
  const Descriptor events_;
  std::map<Inode, Watched> watched_;
  std::map<int, Inode> by_watch_;
  std::set<std::string> complaints_;
  Inflow waits_;
  bool has_started_ = false;

  std::mutex mutex_;
  std::vector<Followed> new_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace tenon::connect
