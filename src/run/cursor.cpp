#include "run/cursor.h"

#include <algorithm>

namespace tenon::run {

void Cursor::take_in(Batch rows, bool are_live) {
  head = std::move(rows);
  next = 0;
  part.reset();
  is_live = are_live;
  is_idle = false;
  clock_before_head_ = clock_;
  times_ = nullptr;
  before_.clear();
  movers_.clear();
}

void Cursor::let_go() {
  if (trail) trail->let_go();
  head = {};
  next = 0;
  times_ = nullptr;
  before_ = {};
  movers_ = {};
}

// A delete repeats the time of the row that it removes, which says nothing of how far the partition has come.
bool Cursor::has_time(std::size_t row) const {
  const ColumnPtr& deletes = head.columns[Slots::of(head).deletes()];
  return !times_->is_null(row) && !(deletes && deletes->values<std::uint8_t>()[row] != 0);
}

void Cursor::observe_row(PartitionClock& clock, std::size_t row, bool is_timed) const {
  if (is_timed) {
    clock.observe(times_->values<Time>()[row], head.columns[Slots::of(head).origin()]->values<Origin>()[row]);
  } else if (times_->is_null(row)) {
    clock.observe_null();
  }
}

PartitionClock::Memory Cursor::clock_memory() const {
  if (!has_row() || times_ == nullptr) return clock_.memory();
  PartitionClock clock = clock_before_head_;
  for (std::size_t row = 0; row < next; ++row) observe_row(clock, row, has_time(row));
  return clock.memory();
}

void Cursor::observe(std::size_t time_column, Stamping stamping, bool goes_whole) {
  const Slots slots = Slots::of(head);
  times_ = head.columns[time_column].get();
  const Column& times = *times_;
  const Origin* origins = head.columns[slots.origin()]->values<Origin>();
  const bool all_have_times = !times.may_have_nulls() && !head.columns[slots.deletes()];
  const Watermark first = clock_.watermark();
  if (goes_whole && all_have_times &&
      clock_.observe_if_punctual({times.values<Time>(), times.size},
                                 [origins](std::size_t row) { return origins[row]; })) {
    before_.push_back(first.time);
    if (is_live) movers_.push_back(first.mover);
    return;
  }

  std::shared_ptr<Column> stamps;
  before_.resize(times.size);
  for (std::size_t row = 0; row < times.size; ++row) {
    const Watermark stamp = clock_.watermark();
    const Time time = times.values<Time>()[row];
    const bool is_timed = all_have_times || has_time(row);
    before_[row] = stamp.time;
    if (is_live) movers_.push_back(stamp.mover);
    observe_row(clock_, row, is_timed);
    if (!stamps && stamping != Stamping::none &&
        (stamping == Stamping::all_rows || (time < stamp.time && is_timed))) {
      stamps = make_stamps();
      while (stamps->size < row) append_stamp(*stamps, {});
    }
    if (stamps) append_stamp(*stamps, is_timed || times.is_null(row) ? stamp : Watermark{});
  }
  head.columns[slots.stamp(time_column)] = std::move(stamps);
}

Watermark Cursor::watermark() const {
  if (!has_row() || before_.empty()) return clock_.watermark();
  return {before_[next], movers_.empty() ? 0 : movers_[next]};
}

Time Cursor::promise(std::size_t row) const {
  if (before_.size() < head.rows) return before_[0];
  const Time after = row + 1 < head.rows ? before_[row + 1] : reach();
  return times_->is_null(row) ? before_[row] : std::clamp(times_->values<Time>()[row], before_[row], after);
}

bool Cursor::is_behind(std::size_t row) const {
  return is_live && before_.size() == head.rows && times_->values<Time>()[row] < before_[row] &&
         has_time(row);
}

std::size_t Cursor::end_of_step(std::size_t end) const {
  if (!is_live || before_.size() < head.rows) return end;
  std::size_t row = next;
  while (row < end && (before_[row] == before_[next] || !is_behind(row))) ++row;
  return row;
}

}  // namespace tenon::run
