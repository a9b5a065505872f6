#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "join/fold_tape.h"

namespace tenon::join {

/// The rows of one key and input in time order, and the partial aggregates that answer a range of them in a
/// few steps however long it is. All calls on one series name the same tape.
class Series {
 public:
  /// A row, or the partial aggregate of several.
  struct Entry {
    Time time = 0;
    /// The row, or the partial's slot.
    RowId handle = no_row;
    /// How many rows the partial holds; 0 for a row.
    std::uint32_t folded = 0;
    /// How many of its rows wait to be seen by a result.
    std::uint32_t unseen = 0;

    bool is_partial() const { return folded != 0; }
    std::uint32_t slot() const { return static_cast<std::uint32_t>(handle); }
    std::uint32_t rows() const { return std::max(folded, 1U); }
  };
  using VisitEntry = FunctionRef<void(const Entry&)>;

  std::span<Entry> entries() { return std::span(entries_).subspan(first_); }
  std::size_t size() const { return entries_.size() - first_; }
  bool empty() const { return size() == 0; }

  /// Asks for the memory that is so many pointers away. Each depth reads what the one before it asked for.
  void prefetch(int depth) const;
  static constexpr int depths = 3;

  /// It follows the entries of its time. The series owns a partial's slot from now on.
  void insert(const Entry& entry, FoldTape& tape);

  /// Writes an answer for each measure, over its range that ends at `end`. No entry is still to come before
  /// `settled`, and no range will end before both.
  void answer(Time end, Time settled, FoldTape& tape);

  bool has_entry_within(Time start, Time end) const;
  /// Gives each entry of the range that has unseen rows, and then counts them as seen.
  void mark_seen(Time start, Time end, VisitEntry visit);

  /// Removes the entries before a time at which, or after which, all later ranges start.
  void drop_before(Time start, FoldTape& tape, VisitEntry visit);

  /// Folds the rows before a time into one partial for each slice. No entry is still to come before that
  /// time, and no range will end before it.
  void fold_before(Time settled, FoldTape& tape);
  /// `end_of_time` if there is none.
  Time first_unfolded_time() const;

 private:
  struct Partial {
    Time time;
    std::uint32_t slot;
  };

  /// For FoldMethod::merge. A range that straddles `time` is one suffix and one prefix:
  ///
  ///     entries   a     b    c  |  d    e
  ///     suffixes  abc   bc   c  |
  ///     prefixes                |  d    de
  ///
  /// Both are made as they are needed. A range that does not straddle it moves it to that range's end, which
  /// happens once in each length.
  struct Pivot {
    std::size_t track = 0;
    Time time = start_of_time;
    /// The suffixes cover the entries from here to the pivot.
    Time reach = start_of_time;
    /// Each from its time up to the pivot; the earliest is last.
    std::vector<Partial> suffixes;
    /// Each from the pivot through its time; the latest is last.
    std::vector<Partial> prefixes;
  };

  /// For FoldMethod::slide: one accumulator holds the entries from `start` through `end`.
  struct Slider {
    std::size_t track = 0;
    std::uint32_t slot = 0;
    Time start = 0;
    Time end = 0;
    /// Where the last search for `start` ended.
    std::size_t hint = 0;
  };

  /// The position of the first entry at or after a time. It costs the logarithm of its distance from the
  /// hint.
  std::size_t seek(Time time, std::size_t hint) const;
  std::size_t seek_from_back(Time time) const { return seek(time, entries_.size()); }
  std::span<const Entry> within(Time start, Time end, std::size_t hint) const;
  std::size_t first_unfolded() const;

  void answer_by_pivot(Pivot& pivot, Time start, Time end, Time settled, FoldTape& tape);
  void extend_suffixes(Pivot& pivot, Time start, FoldTape& tape);
  void extend_prefixes(Pivot& pivot, Time end, Time settled, FoldTape& tape);
  void answer_by_slider(Slider& slider, Time start, Time end, FoldTape& tape);
  /// Tells the sliders, and what knows the seen rows, that an entry comes or goes.
  void enter(const Entry& entry, FoldTape& tape);
  void leave(const Entry& entry, FoldTape& tape);
  void close_gap(std::size_t first, std::size_t end);

  /// Those before `first_` have been dropped.
  std::vector<Entry> entries_;
  std::size_t first_ = 0;
  std::size_t rows_ = 0;
  /// Where the last range ended. The next is likely to end near it.
  std::size_t hint_ = 0;
  std::vector<Pivot> pivots_;
  std::vector<Slider> sliders_;
  /// No entry from the one through the other has unseen rows.
  Time seen_start_ = end_of_time;
  Time seen_end_ = start_of_time;
};

}  // namespace tenon::join
