#pragma once

#include "base/limits.h"
#include "join/kernel.h"

namespace tenon::join {

/// Collects the results that a join's type asks for, and delivers them in chunks.
class Emitter {
 public:
  Emitter(const Rules& rules, Host& host)
      : type_(rules.type), has_windows_(rules.family == Family::window), host_(host) {}

  /// `is_first`: whether it is the left row's first pair, in this window.
  void pair(RowId left_row, RowId right_row, bool is_first, std::int64_t window = no_window) {
    if (!type_.pairs || (type_.first_pair_only && !is_first)) return;
    add(left_row, type_.first_pair_only ? no_row : right_row, window);
  }

  void unmatched(Side side, RowId row, std::int64_t window = no_window) {
    if (type_.unmatched[side]) add(side == left ? row : no_row, side == left ? no_row : row, window);
  }

  /// For a loop that appends many results itself, and then calls `flush_if_full`.
  Results& results() { return results_; }

  void flush_if_full() {
    if (results_.size() >= limits::chunk_rows) flush();
  }
  void flush() {
    if (results_.size() == 0) return;
    emitted_ += results_.size();
    const std::size_t expected = results_.size();
    host_.deliver(results_);
    results_.clear();
    // In case the host took them.
    for (Buffer<RowId>& rows : results_.rows) rows.reserve(expected);
  }

  std::uint64_t emitted() const { return emitted_; }
  void resume_from(std::uint64_t emitted) { emitted_ = emitted; }

 private:
  void add(RowId left_row, RowId right_row, std::int64_t window) {
    results_.rows[left].push_back(left_row);
    results_.rows[right].push_back(right_row);
    if (has_windows_) results_.windows.push_back(window);
    flush_if_full();
  }

  JoinType type_;
  bool has_windows_;
  Host& host_;
  Results results_;
  std::uint64_t emitted_ = 0;
};

}  // namespace tenon::join
