#pragma once

#include <vector>

#include "pipeline/graph.h"
#include "pipeline/reading.h"

namespace tenon::detail {

/// One run of a graph, in steps. However it ends, it leaves nothing running.
class Runner {
 public:
  /// With a time, the clock is manual and starts there. Throws a UsageError if a node is wrong.
  Runner(Graph& graph, std::optional<Time> manual_time, const std::stop_token& stop);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() { end(); }

  Graph& graph() const { return graph_; }

  /// Returns whether there may be more to do at once.
  bool step();
  Time deadline() const;
  /// Sleeps until there is news, a deadline has come, or it is asked to stop.
  void wait();

  bool is_complete() const { return is_complete_; }
  void close_push_sources();
  void checkpoint();
  void stop();

 private:
  /// If the action throws, the run is over.
  void or_end(FunctionRef<void()> action);
  void end() noexcept;
  /// Returns whether it read any item.
  bool read();

  Graph& graph_;
  Context& context_;
  Checkpointer* const checkpointer_;
  std::vector<Source*> sources_;
  std::vector<Reading> readings_;
  bool is_prepared_ = false;
  bool is_complete_ = false;
  bool is_over_ = false;
};

}  // namespace tenon::detail
