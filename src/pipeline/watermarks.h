#pragma once

#include <optional>
#include <vector>

#include "base/idle_rule.h"
#include "pipeline/node.h"

namespace tenon::detail {

/// The watermarks of a node's inputs, and W, the least of them. Idle inputs follow the IdleRule.
class Watermarks {
 public:
  explicit Watermarks(const Node& node) : node_(node), inputs_(node.inputs.size(), start_of_time) {}

  /// Takes in the inputs' progress, and gives what it comes to. Its watermark is W.
  Progress advance();

  Time least() const { return least_; }
  Time operator[](std::size_t input) const { return inputs_[input]; }
  join::InputState state(std::size_t input) const {
    return {inputs_[input], node_.inputs[input]->is_live, node_.inputs[input]->progress.is_caught_up};
  }

  /// Gives a live item W at its arrival as its stamp.
  Chunk stamp(std::size_t input, const Chunk& chunk);
  /// Or the watermark of its own input.
  Chunk stamp_by_own_input(std::size_t input, const Chunk& chunk) {
    return clamp(chunk, inputs_[input], end_of_time);
  }

  /// For a node that holds items until W passes them: when to look at the clock again.
  Time next_tick() const;

  void save(ByteWriter& out) const;
  void restore(Restoring& in);

 private:
  Chunk clamp(const Chunk& chunk, Time floor, Time ceiling);
  void carry_idle_inputs(std::optional<Time> active);

  const Node& node_;
  std::vector<Time> inputs_;
  Time least_ = start_of_time;
  bool follows_clock_ = false;
  /// When it last advanced with an input that was not idle.
  Time active_at_ = start_of_time;
  IdleRule idle_rule_;
  std::array<Time, chunk_items> stamps_;
};

}  // namespace tenon::detail
