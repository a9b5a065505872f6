#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "pipeline/inbox.h"
#include "pipeline/node.h"
#include "tenon/detail/nodes.h"

namespace tenon::detail {

/// Calls a generator, with its source's retries, and puts the items into an inbox. What it can't get past, it
/// leaves there for the runner to deal with.
class Pump {
 public:
  Pump(const Node& source, std::unique_ptr<Generator> generator, Inbox& inbox);

  bool is_stored() const { return generator_->is_stored; }
  bool replays() const { return generator_->replays; }
  std::uint64_t retries() const { return retries_; }

  void start_thread();
  void ask_to_stop() { thread_.request_stop(); }
  void stop_thread();
  /// Without a thread: fills the inbox, as far as a chunk goes. The runner has just had a look at it.
  void fill();

 private:
  /// Returns false after the last item, and after a failure.
  bool pump(std::size_t count, const std::stop_token& stop);
  bool generate(const std::stop_token& stop);

  const Node& source_;
  std::unique_ptr<Generator> generator_;
  Inbox& inbox_;
  ItemBuffer items_;
  bool has_ended_ = false;
  std::atomic<std::uint64_t> retries_ = 0;
  std::jthread thread_;
};

}  // namespace tenon::detail
