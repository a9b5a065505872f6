#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pipeline/node.h"

namespace tenon::detail {

/// A user's function, called under its node's error policy.
class Call {
 public:
  Call(Node& node, FunctionPtr function, const ItemType& argument, std::size_t side = 0);

  /// Returns the items that it got through. Their results stand side by side until `clear` or the next call.
  Chunk apply(const Chunk& chunk);
  void clear() {
    if (results_) results_->clear();
  }

  const ItemBuffer& results() const { return *results_; }
  /// The positions of the items that were given up.
  std::span<const std::size_t> dropped() const { return dropped_; }
  const Appetite& appetite() const { return function_->appetite; }

 private:
  void attempt(Items items, std::size_t count, bool on_copy, std::size_t& done);

  Node& node_;
  FunctionPtr function_;
  const ItemType& argument_;
  std::size_t side_;
  std::optional<ItemBuffer> results_;
  ItemBuffer copy_;
  std::vector<std::size_t> dropped_;
  ChunkBuilder survivors_;
};

}  // namespace tenon::detail
