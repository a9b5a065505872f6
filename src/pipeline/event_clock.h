#pragma once

#include <optional>

#include "base/watermark.h"
#include "pipeline/call.h"

namespace tenon::detail {

/// Refuses options that are wrong.
void check(const Node& node, const TimeOptions& options);

/// Gives items the times that a user's function finds in them, and keeps their watermark.
class EventClock {
 public:
  /// The node is being prepared.
  EventClock(Node& node, FunctionPtr time_of, const TimeOptions& options);

  /// Leaves out the items for which the function fails.
  Chunk assign(const Chunk& chunk);

  /// `is_waiting`: whether no item is on its way.
  Progress progress(bool is_caught_up, bool is_waiting);
  /// When it will be idle, if no item comes.
  Time deadline() const;

  /// It depends on no option, so those may change between runs.
  struct Saved {
    PartitionClock::Memory memory;
    std::optional<Time> waiting_since;
  };
  void save(ByteWriter& out) const;
  static Saved read(Restoring& in);
  void restore(const Saved& saved);

 private:
  const Node& node_;
  Call time_of_;
  /// Empty if the items may come in any order.
  std::optional<PartitionClock> clock_;
  std::optional<Duration> idle_timeout_;
  std::optional<Time> waiting_since_;
  std::array<Time, chunk_items> stamps_;
};

}  // namespace tenon::detail
