#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "flow/json.h"
#include "serve/flow_job.h"

namespace tenon::serve {

/// One run of a flow, on threads of its own. Any thread may ask how it stands, also after its end.
class FlowRun {
 public:
  struct Options {
    bool skips_bad_rows = false;
    /// It only saves a node's rows, and must leave the inputs as the next run expects them.
    bool is_copy = false;
  };

  /// Throws a UsageError if a node has a problem.
  FlowRun(const Bench& bench, flow::Flow flow, Options options);
  FlowRun(const FlowRun&) = delete;
  FlowRun& operator=(const FlowRun&) = delete;
  ~FlowRun();

  /// Until then it has only been planned, which may take as long as its servers do.
  void begin();
  bool is_running() const;
  /// An endless run first joins what it has read, and commits it; a second call does not wait for that.
  void stop();

  flow::Json status() const;
  flow::Json rows(const std::string& node_id) const;
  flow::Json unmatched(const std::string& node_id) const;
  /// Reads the inputs again.
  flow::Json why(std::uint64_t row_id, const std::stop_token& stop) const;

 private:
  struct Unmatched {
    std::uint64_t id = 0;
    run::UnmatchedRow row;
  };

  void run_to_end();
  run::Report attempt(const plan::Plan& plan);
  void tell(std::string_view label, const std::string& message);
  void note_unmatched(const run::UnmatchedRow& row);
  const char* state() const;
  flow::Json node_status(std::size_t node, const run::Status& status) const;
  const flow::Flow& flow() const { return job_.checked().flow(); }
  /// Null for a table that is only asked. A destination has that of its input.
  std::shared_ptr<Tap> tap_of(std::size_t node) const;

  const Bench& bench_;
  const Options options_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();

  mutable std::mutex mutex_;
  std::optional<std::string> error_;
  std::optional<std::chrono::steady_clock::time_point> end_;
  std::vector<std::pair<std::string, std::string>> messages_;
  Taps taps_;
  /// For each join's number: the node that it belongs to.
  std::map<std::size_t, std::size_t> join_nodes_;
  /// By join and side.
  std::map<std::pair<std::size_t, std::string>, std::deque<Unmatched>> unmatched_;
  std::uint64_t unmatched_count_ = 0;
  std::optional<run::Report> report_;

  mutable FlowJob job_;
  bool is_endless_ = false;
  run::StatusBoard board_;
  std::stop_source drain_;
  std::stop_source stop_;
  std::jthread thread_;
};

}  // namespace tenon::serve
