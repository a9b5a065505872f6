#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "connect/retry.h"
#include "kafka/offsets.h"
#include "kafka/producer.h"
#include "run/sink.h"

namespace tenon::kafka {

/// Writes the results of each checkpoint to a topic in one transaction. The checkpoint's number is in it too,
/// as the offset of a group that has the transactional id for its name.
///
/// After any failure it starts a new producer. That aborts what the old one has left open and shuts it out,
/// so no late commit or abort can hit the next transaction, and the number that is then found is final.
class Transactions {
 public:
  using Results = run::Transactional::Results;

  /// `run` tells its markers from those of another process that has the same job. The outage outlives it. The
  /// token ends any wait.
  Transactions(Options options, const std::string& id, std::uint64_t run, connect::Outage& outage,
               std::stop_token stop);

  /// As run::Transactional has them.
  std::uint64_t last_delivered();
  void deliver(std::uint64_t checkpoint, Results results);
  /// The run that committed the last.
  std::uint64_t last_run() const;

 private:
  void persist(bool waits_out_outage, FunctionRef<void()> attempt);
  /// Starts a producer, and returns the marker of the last transaction that was committed.
  GroupOffsets::Entry take_over();
  void transact(const GroupOffsets::Entry& marker, Results results);
  void add_marker(const GroupOffsets::Entry& marker);
  void abort_if_possible();
  /// For a call that may outstay its time-out. It must own all that it uses, since it may be left behind.
  void watch(std::function<void()> call);

  Options options_;
  connect::Outage& outage_;
  const std::stop_token stop_;
  const std::uint64_t run_id_;
  GroupOffsets::Entry committed_;
  std::shared_ptr<Producer> producer_;
};

}  // namespace tenon::kafka
