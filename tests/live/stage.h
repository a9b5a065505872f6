#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "plan/catalog.h"
#include "run/engine.h"

namespace tenon::live {

using Lines = std::vector<std::string>;

/// Runs a script over endless inputs that the test writes to, by a clock that the test moves.
///
/// A stream is declared `WITH (partitions = ['a', 'b'])`, and may add `changes = true`. A row is its values
/// between commas; a time is in seconds, and a delete starts with `-`. Results are written the same way.
class Stage final : private plan::Catalog, private run::Connectors {
 public:
  ~Stage() override;

  /// Rows that are sent before the start are stored ones.
  void start(const std::string& script);
  /// Each of these three gives the results that follow from it.
  Lines send(const std::string& partition, const Lines& rows);
  Lines set(const std::string& partition, run::Supply supply);
  Lines wait(std::int64_t seconds);
  run::Report drain();

  /// What the script's errors or notices say.
  std::string check(const std::string& script);

  Lines warnings();
  Lines unmatched();
  run::StatusBoard status;
  std::atomic<int> commits = 0;

 private:
  struct Queue {
    std::deque<std::pair<std::string, bool>> rows_and_liveness;
    run::Supply supply = run::Supply::caught_up;
    std::function<void()> wake;
    std::uint64_t lines = 0;
  };
  class Partition;
  class Sink;

  plan::InputDescription describe_input(const plan::Options& options, const Schema& declared) override;
  void check_sink(const plan::Options& /*options*/, bool /*has_primary_key*/) override {}
  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override;
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override;
  Lines settle();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Queue> queues_;
  Lines results_;
  Lines warnings_;
  Lines unmatched_;
  /// At the clock, since the run last read or took a step.
  int looks_ = 0;
  bool is_running_ = false;
  std::atomic<std::int64_t> now_ns_ = 0;
  plan::Plan plan_;
  run::Report report_;
  std::jthread thread_;
};

}  // namespace tenon::live
