#pragma once

#include <memory>
#include <utility>

#include "tenon/detail/nodes.h"

namespace tenon {

/// Puts items into a source. Any number of threads may use it, and it may outlive its pipeline.
///
/// The source ends when `close` is called, or when the last copy of its Pusher is destroyed. Items that are
/// pushed before the run starts are there from the start, as a range's are; later ones arrive in the order in
/// which they were pushed, across all the pipeline's sources.
template <class T>
class Pusher {
 public:
  explicit Pusher(std::shared_ptr<detail::Inlet> inlet) : inlet_(std::move(inlet)) {}

  /// Waits while the source is full. Returns false if it is closed or the run is over. Throws an Error in
  /// place of waiting for ever, on the thread that would have to make room.
  bool push(T item) const { return inlet_->push(std::addressof(item), true) == PushResult::accepted; }

  /// Never waits. The item is moved from only if it is accepted.
  [[nodiscard]] PushResult try_push(T&& item) const { return inlet_->push(std::addressof(item), false); }
  [[nodiscard]] PushResult try_push(const T& item) const { return try_push(T(item)); }

  void close() const { inlet_->close(); }

 private:
  std::shared_ptr<detail::Inlet> inlet_;
};

}  // namespace tenon
