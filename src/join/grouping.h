#pragma once

#include <array>
#include <map>
#include <vector>

#include "base/buffer.h"
#include "join/key_shards.h"
#include "join/key_table.h"
#include "join/series.h"
#include "join/windows.h"

namespace tenon::join {

/// The groups of a GROUP BY whose keys fall in one range of the hash. It says which accumulators each row
/// goes to, and how they make up the windows; the front end owns them.
///
/// A pane is the rows that join the same windows, so a row is added once however many those are. When a
/// pane's first window closes, its groups go into a Series for each key, which slides over them.
class alignas(cache_line_bytes) Grouping {
 public:
  struct Rows {
    std::span<const Key> keys;
    /// For each row, the windows that it joins, none of which has closed. If null, all join window 0.
    const WindowRange* windows = nullptr;
    /// The name of the first row; the others follow it.
    RowId first = no_row;
    /// If null, all are this shard's.
    const KeyShards* key_shards = nullptr;
  };

  /// The front end must run the tape at once. Each measure then has one answer for each group.
  struct Results {
    /// For each group: its key, a row that has it, and its window.
    std::span<const Key> keys;
    std::span<const RowId> rows;
    std::span<const std::int64_t> windows;
    const FoldTape& tape;
  };

  /// The measures' lengths are of no account.
  Grouping(std::vector<Measure> measures, std::int64_t windows_per_row, std::size_t shard = 0);

  /// The steps that add this shard's rows, numbered by their positions. The front end must run them for every
  /// measure.
  std::span<const FoldStep> add(const Rows& rows);
  std::size_t slots() const { return tape_.slots(); }

  bool has_window_before(std::int64_t window) const;
  void close_before(std::int64_t window, FunctionRef<void(const Results&)> deliver);

  void visit_groups(FunctionRef<void(Key, RowId&)> visit);
  /// Gives each accumulator with the windows that it has yet to serve. To restore them, `add` a row for each
  /// in this order, and merge the accumulator into the step's slot.
  void export_panes(FunctionRef<void(Key, RowId, WindowRange, std::uint32_t slot)> visit);
  std::size_t allocated_bytes() const;

 private:
  struct Member {
    Key key;
    RowId row;
    std::uint32_t slot;
  };
  struct Pane {
    WindowRange windows;
    KeyTable<std::uint32_t> slots;
    /// In the order of their first rows.
    Buffer<Member> members;

    std::size_t allocated_bytes() const;
  };
  /// A key's panes, each at the number of its last window.
  struct Slide {
    Key key;
    RowId row;
    Series panes;
  };

  Pane& pane_of(WindowRange windows);
  void close_pane(const Pane& pane, FunctionRef<void(const Results&)> deliver);
  void answer_slides(std::int64_t window, FunctionRef<void(const Results&)> deliver);
  void end_answer(Key key, RowId row, std::int64_t window, FunctionRef<void(const Results&)> deliver);
  void flush(FunctionRef<void(const Results&)> deliver);

  std::int64_t windows_per_row_;
  std::size_t shard_;
  FoldTape tape_;

  /// By their first and last windows.
  std::map<std::pair<std::int64_t, std::int64_t>, Pane> panes_;
  std::array<Pane*, 64> recent_panes_{};
  std::size_t pane_bytes_ = 0;

  std::vector<Slide> slides_;
  KeyTable<std::size_t> slide_numbers_;
  /// The next window to close, while there are slides.
  std::int64_t next_window_ = 0;

  Buffer<std::uint32_t> own_rows_;
  Buffer<FoldStep> steps_;
  Buffer<Key> answered_keys_;
  Buffer<RowId> answered_rows_;
  Buffer<std::int64_t> answered_windows_;
};

}  // namespace tenon::join
