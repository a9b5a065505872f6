#pragma once

#include <deque>
#include <vector>

#include "base/bytes.h"
#include "run/event_time.h"
#include "run/keyed_input.h"

namespace tenon::run {

/// Holds back the watermarks of one input's columns by the rows that a join may still give.
///
/// The kernel knows only the join's own time. For any other column it is enough to remember where its
/// watermark stood before each step, until the kernel has let go of that step's rows.
class HeldWatermarks {
 public:
  /// `passed` says which columns' watermarks are wanted.
  HeldWatermarks(const EventTime& time, const Needs& passed);

  void note(const KeyedRows& rows);

  /// At the end of a step. No row that the join may still give is earlier than `kernel_watermark`.
  /// Writes the watermarks into the join's, where the input's columns start at `first`.
  void pass(const Progress& input, Time kernel_watermark, Progress& output, std::size_t first);

  void save(ByteWriter& out) const;
  /// Several may be loaded, and the watermarks then wait for the rows of all.
  void load(ByteReader& in);

 private:
  struct Step {
    Time latest;
    std::vector<Watermark> before;
  };

  const EventTime& time_;
  std::vector<std::size_t> columns_;
  /// The input's after the last step, and the output's, for each of `columns_`.
  std::vector<Watermark> input_;
  std::vector<Watermark> output_;
  std::deque<Step> steps_;
  /// The latest time among this step's rows, if it has any.
  std::optional<Time> latest_;
  /// If not, the clock stands in for the rows' times.
  bool is_timed_ = false;
  bool has_loaded_ = false;
};

}  // namespace tenon::run
