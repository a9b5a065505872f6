#pragma once

#include <span>

#include "join/windows.h"
#include "run/rows.h"

namespace tenon::run {

/// Makes `window_start`, and `window_end` after it, for the rows that a step has put in windows.
class WindowColumns {
 public:
  /// `needs` is that of the step's output, in which `window_start` has the position `start_column`.
  WindowColumns(join::Windows windows, Type type, const Needs& needs, std::size_t start_column);

  bool needs_values() const { return needs_.has(start_) || needs_.has(start_ + 1); }
  bool needs_stamps() const { return needs_.has(stamp_slot(0)) || needs_.has(stamp_slot(1)); }

  /// `numbers` has each row's window, or `join::no_window`. `time_stamps`, which may be null, has the stamps
  /// of the rows' times: a row that was late for its window stays so.
  void fill(Batch& batch, std::span<const std::int64_t> numbers, const Column* time_stamps) const;

  /// `open_from`: no window that is still to come starts before this.
  void pass(Progress& progress, Watermark open_from) const;

 private:
  std::size_t stamp_slot(std::size_t bound) const { return needs_.slots().stamp(start_ + bound); }

  join::Windows windows_;
  Type type_;
  const Needs& needs_;
  std::size_t start_;
};

}  // namespace tenon::run
