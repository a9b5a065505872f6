#pragma once

#include <chrono>
#include <csignal>
#include <stop_token>
#include <string>
#include <thread>

#include "cli/signals.h"
#include "connect/file_connectors.h"

namespace tenon::cli {

/// The run was stopped by Ctrl-C, and the user has been told.
struct Interrupted {
  int signal = SIGINT;
};

/// Keeps an eye on one attempt to run: it shows how far a long one has come, on a terminal, and turns Ctrl-C
/// into a request to stop.
class Watcher {
 public:
  /// A service takes SIGTERM as that request too.
  explicit Watcher(const connect::FileConnectors& files, bool is_service = false);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  std::stop_token stop_token() const { return stop_.get_token(); }
  /// Such as `120.5 MB of 1.2 GB (10%)`.
  std::string how_far() const;

 private:
  void watch(const std::stop_token& done);
  std::string status_line(double seconds) const;

  const connect::FileConnectors& files_;
  const InterruptCatcher catcher_;
  std::stop_source stop_;
  std::jthread thread_;
};

}  // namespace tenon::cli
