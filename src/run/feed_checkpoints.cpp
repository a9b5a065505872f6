// A Feed's part in checkpoints: it says where its partitions stand, takes up from there, and refills.

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "run/feed.h"

namespace tenon::run {

std::string Feed::clock_name() const {
  if (!is_timed_) return "";
  const Field& field = source_.columns[source_.watermark->column].field;
  return fmt::format("{} {}", field.name, field.type.name());
}

Resumption Feed::resumption() const {
  Resumption resumption{.is_known = saved_ != nullptr, .rereads = is_refilling_};
  for (std::size_t i = 0; saved_ != nullptr && i < saved_->partitions.size(); ++i)
    resumption.bookmarks.push_back(saved_->partitions[i].bookmark);
  return resumption;
}

Cursor& Feed::add_cursor(Partition* partition, const Start& start) {
  const SavedPartition* saved =
      start.bookmark && saved_ != nullptr ? &saved_->partitions.at(*start.bookmark) : nullptr;
  const bool resumes = saved != nullptr && !is_refilling_;
  PartitionClock clock = first_clock_;
  if (resumes && saved_->clock == clock_name()) clock.recall(saved->clock);
  const std::size_t number =
      problems_.add_partition(number_, partition, resumes ? std::optional(saved->number) : std::nullopt);
  Cursor& cursor = cursors_.emplace_back(number, clock);
  if (!keeps_trails_) return cursor;

  cursor.trail.emplace(start.position);
  cursor.is_repeatable = start.is_repeatable;
  if (resumes) cursor.trail->resume(*saved);
  if (is_refilling_) cursor.trail->refill(saved, saved_ == nullptr && start.is_repeatable);
  if (saved == nullptr && saved_ != nullptr && saved_->has_ended && start.is_repeatable) {
    throw Error(
        fmt::format("{} had ended at the checkpoint, so it can't go on with {}. To join all of it anew, "
                    "name another checkpoint folder",
                    printable(source_.name), printable_place(problems_.partition_name(number))));
  }
  return cursor;
}

void Feed::take_up() {
  if (is_refilling_) {
    const auto last = std::find_if(cursors_.rbegin(), cursors_.rend(),
                                   [](const Cursor& cursor) { return cursor.trail->has_past(); });
    if (!is_timed_) most_opened_ = std::max<std::size_t>(cursors_.rend() - last, 1);
    return;
  }
  if (saved_ == nullptr) return;
  rows_read_ = saved_->rows_read;
  rows_given_ = saved_->rows_given;
  has_been_caught_up_ = saved_->has_been_caught_up;
  has_given_live_rows_ = saved_->has_given_live_rows;
  if (saved_->clock == clock_name()) announced_ = saved_->watermark;
  if (!saved_->has_ended) return;
  has_ended_ = true;
  unopened_ = cursors_.size();
  newcomers_ = nullptr;
}

bool Feed::can_save() const {
  return std::ranges::all_of(cursors_, [this](const Cursor& cursor) {
    const bool has_arrival_in_hand = takes_arrivals_ && cursor.is_live && cursor.has_row();
    return cursor.trail->has_position() && !has_arrival_in_hand;
  });
}

bool Feed::is_repeatable() const { return std::ranges::all_of(cursors_, &Cursor::is_repeatable); }

SavedSource Feed::save() const {
  SavedSource saved{
      .name = source_.name,
      .clock = clock_name(),
      .rows_read = rows_read_,
      .rows_given = rows_given_,
      .watermark = announced_,
      .has_ended = has_ended_,
      .is_caught_up = saved_ != nullptr && unopened_ == 0 ? saved_->is_caught_up : is_caught_up(),
      .has_been_caught_up = has_been_caught_up_,
      .has_given_live_rows = has_given_live_rows_};
  for (const Cursor& cursor : cursors_) {
    if (!cursor.is_repeatable) continue;
    SavedPartition& partition = saved.partitions.emplace_back(cursor.trail->save(cursor.next));
    partition.number = cursor.partition;
    partition.bookmark.name = problems_.partition_name(cursor.partition);
    partition.clock = cursor.clock_memory();
  }
  return saved;
}

// The steps must not get further than they had, or a result that is still to be written would be lost.
void Feed::hold_back_refill(Progress& progress, bool is_last) {
  if (saved_ == nullptr) return;
  progress.caught_up &=
      has_ended_ || saved_->is_caught_up || (scan_.load_first && saved_->has_been_caught_up);
  if (!is_clocked_ || has_ended_) return;
  const Watermark reached{saved_->clock == clock_name() ? saved_->watermark.time : start_of_time};
  progress.watermarks[source_.watermark->column] = announced_ =
      is_last ? reached : earlier(announced_, reached);
}

void Feed::end_refill() {
  is_refilling_ = false;
  most_opened_ = no_limit;
  for (Cursor& cursor : cursors_) {
    Batch future = cursor.trail->end_refill();
    if (future.rows > 0) present(cursor, std::move(future), cursor.is_live);
  }
  for (Cursor* cursor : std::exchange(parked_, {})) line_up(*cursor);
}

}  // namespace tenon::run
