#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pipeline/source.h"

namespace tenon::detail {

/// Nodes that are joined up with each other, and the order in which their sources are read.
///
/// Stored items come from the source with the lowest watermark, so that a join need keep little. Live items
/// come in the order of their arrival. Both go a chunk at a time, unless their order can change an answer.
class Reading {
 public:
  /// One for each part of a graph that has been started.
  static std::vector<Reading> plan(std::span<const std::unique_ptr<Node>> nodes);

  /// Tells its sources how they will be read.
  void begin();
  /// Reads a bounded number of items, and advances the nodes. Returns whether it read any.
  bool step();

 private:
  struct Feed {
    Source* source = nullptr;
    /// The node whose watermark says how far the source has been read.
    const Node* pacer = nullptr;
    std::vector<const Node*> downstream;
    bool by_item = false;
    bool is_interleaved = false;
    bool goes_first = false;
    bool wins_ties = false;
    /// Set if it is read so far behind another source that their join keeps only that one's items.
    std::optional<Time> lag;

    bool is_paused() const;
    /// The feed for which this is least goes next.
    Time pace() const;
    std::size_t most_items() const { return by_item ? 1 : chunk_items; }
  };

  void plan_feeds();
  void plan_order(const Node& node);
  /// The feeds that lead to a node; with `in_order`, only those whose order it still has.
  std::vector<Feed*> feeds_of(const Node& node, bool in_order);

  bool read_stored();
  /// Null if none is left, or one is awaited.
  Feed* next_stored(bool& has_read);
  bool read_live();
  void advance();

  std::vector<Node*> nodes_;
  /// As a query would name them.
  std::vector<Feed> feeds_;
};

}  // namespace tenon::detail
