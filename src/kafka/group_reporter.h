#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "connect/connector.h"
#include "kafka/offsets.h"

namespace tenon::kafka {

/// Commits the offsets of checkpoints for a stream's group, on a thread of its own. They are only for tools
/// that show the lag, so a failure is a warning. Any thread.
class GroupReporter {
 public:
  GroupReporter(const Options& options, const connect::Surroundings& surroundings);

  /// What is still to be committed when the reporter is destroyed gets one last try.
  void report(const MessageOrigin& partition, std::int64_t next);

 private:
  using Reports = std::map<std::pair<std::string, std::int32_t>, std::int64_t>;

  void run(const std::stop_token& stop);
  bool try_to_commit(const Reports& reports);

  const std::function<void(const std::string&)> warn_;
  GroupOffsets group_;
  bool has_warned_ = false;

  std::mutex mutex_;
  std::condition_variable_any bell_;
  Reports waiting_;
  std::jthread thread_;
};

}  // namespace tenon::kafka
