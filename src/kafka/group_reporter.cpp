#include "kafka/group_reporter.h"

#include "base/sleep.h"
#include "connect/retry.h"

namespace tenon::kafka {

GroupReporter::GroupReporter(const Options& options, const connect::Surroundings& surroundings)
    : warn_(surroundings.warn),
      group_(options),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void GroupReporter::report(const MessageOrigin& partition, std::int64_t next) {
  const std::lock_guard lock(mutex_);
  waiting_[{partition.topic, partition.partition}] = next;
  bell_.notify_one();
}

void GroupReporter::run(const std::stop_token& stop) {
  connect::Backoff backoff(std::chrono::seconds(1), std::chrono::seconds(30));
  std::unique_lock lock(mutex_);
  while (bell_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    Reports reports = std::exchange(waiting_, {});
    lock.unlock();
    if (try_to_commit(reports)) {
      reports.clear();
      backoff.reset();
    } else if (!sleep_unless_stopped(backoff.next(), stop)) {
      return;
    }
    lock.lock();
    // Newer offsets stay.
    waiting_.merge(reports);
  }
}

bool GroupReporter::try_to_commit(const Reports& reports) {
  try {
    std::vector<MessageOrigin> partitions;
    std::vector<std::int64_t> offsets;
    for (const auto& [partition, next] : reports) {
      partitions.push_back({partition.first, partition.second});
      offsets.push_back(next);
    }
    group_.commit(partitions, offsets);
    has_warned_ = false;
    return true;
  } catch (const std::exception& failure) {
    if (!std::exchange(has_warned_, true))
      warn_(std::string("a checkpoint's offsets were ") + failure.what() +
            ". Only the lag that it shows is wrong.");
    return false;
  }
}

}  // namespace tenon::kafka
