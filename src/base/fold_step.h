#pragma once

#include <cstdint>

// Whoever knows which rows belong together writes steps; whoever owns the values and the accumulators runs
// them, in order and a batch at a time. Accumulators stand in numbered slots, and start empty.
namespace tenon {

enum class FoldOp : std::uint8_t {
  add_row,         ///< The source is a row, which follows all that the target holds.
  add_partial,     ///< The source is another slot, whose rows follow all that the target holds.
  remove_row,      ///< Only under FoldMethod::slide.
  remove_partial,  ///< Only under FoldMethod::slide.
  answer,          ///< Gives the target's value as the next result.
  answer_and_clear,
  answer_first,  ///< `answer_and_clear` for each of the first slots. The source is their number.
  clear,
};

struct FoldStep {
  FoldOp op = FoldOp::clear;
  std::uint32_t target = 0;
  std::uint32_t source = 0;
};

/// How an accumulator is best brought from one range of many rows to the next.
enum class FoldMethod : std::uint8_t {
  merge,  ///< It is small, so partial ones are kept and merged.
  slide,  ///< It can remove a row and leave no trace, so one follows the range.
  scan,   ///< Neither: each range is added up afresh.
};

}  // namespace tenon
