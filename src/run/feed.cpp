#include "run/feed.h"

#include <algorithm>

namespace tenon::run {
namespace {

// Of many partitions that are read side by side, a first look shows when the turn of each comes. For most of
// a thousand daily files that is a long way off.
constexpr std::size_t few_partitions = 16;
constexpr std::size_t first_look_bytes = std::size_t{1} << 10;

bool needs_watermark(const plan::Source& source, const Needs& needs) {
  return source.watermark && needs.has(needs.slots().stamp(source.watermark->column));
}

}  // namespace

Feed::Feed(const plan::Plan& plan, std::size_t source, const Graph::Scan& scan, Connectors& connectors,
           Reader& reader, Problems& problems, const Settings& settings)
    : source_(plan.sources[source]),
      scan_(scan),
      reader_(reader),
      problems_(problems),
      is_live_(is_live(plan, source)),
      is_clocked_(needs_watermark(source_, *scan.needs)),
      is_timed_(is_clocked_ || (source_.watermark && scan.ordered)),
      threads_(settings.threads) {
  Needs needs = *scan.needs;
  PartitionClock clock(0, std::nullopt);
  if (is_timed_) {
    needs.add(source_.watermark->column);
    tick_ns_ = source_.columns[source_.watermark->column].field.type.tick_ns();
    // Rounding the delay down moves no row across the watermark: times are whole ticks.
    clock = {source_.watermark->delay_ns / tick_ns_,
             source_.max_jump_ns ? std::optional(*source_.max_jump_ns / tick_ns_) : std::nullopt};
  }
  maker_ = std::make_unique<PieceMaker>(source_, std::move(needs), problems.keeps_records());

  if (source_.options || source_.is_pushed) {
    Partitions partitions = connectors.open_source(source_, maker_->wanted()).partitions;
    const bool is_crowded = is_timed_ && partitions.size() > few_partitions;
    for (std::unique_ptr<Partition>& partition : partitions) {
      size_hint_ += partition->size_hint();
      cursors_.push_back({problems.add_partition(source, partition.get()), clock});
      reader.add(std::move(partition), *maker_, is_crowded ? first_look_bytes : settings.block_bytes);
    }
    if (source_.endless) size_hint_ = ~std::uint64_t{0};
  } else {
    cursors_.push_back({problems.add_partition(source, nullptr), clock});
    std::vector<Piece> pieces;
    for (const plan::Change& change : plan.changes) {
      if (change.source == source && !change.live)
        pieces.push_back(maker_->from_change(change, cursors_[0].partition));
    }
    reader.add(std::move(pieces));
  }
  has_ended_ = cursors_.empty();
}

void Feed::follow(Feed& leader, Int128 reach_ns) {
  leader.is_leader_ = true;
  leader_ = &leader;
  lag_ns_ = source_.watermark->delay_ns + reach_ns;
}

Feed* Feed::leader_to_wait_for() {
  if (leader_ == nullptr || !leader_->has_stored_rows()) return nullptr;
  // A block may span a gap of any length, and all that the leader gives meanwhile has to be kept.
  constexpr std::size_t most_rows = 4 * limits::chunk_rows;
  if (!waiting_since_) waiting_since_ = leader_->rows_given();
  if (leader_->pace_ns() <= in_ns(ready_.front().second->clock.watermark().time) + lag_ns_ &&
      leader_->rows_given() - *waiting_since_ < most_rows)
    return leader_;
  waiting_since_.reset();
  return nullptr;
}

bool Feed::fill() {
  while (true) {
    while (unopened_ < cursors_.size() && (is_timed_ || (ready_.empty() && waiting_.empty())))
      line_up(cursors_[unopened_++]);
    if (waiting_.empty()) break;
    Cursor& cursor = *waiting_.front();
    std::optional<Piece> piece = reader_.take(cursor.partition);
    if (!piece && !reader_.is_exhausted(cursor.partition)) {
      reader_.request(cursor.partition, 1, true);
      return false;
    }
    waiting_.pop_front();
    if (!piece) continue;
    take_in(cursor, sift(cursor, std::move(*piece)), true);
    line_up(cursor);
  }
  has_ended_ |= ready_.empty() && !is_live_;
  return true;
}

void Feed::line_up(Cursor& cursor) {
  if (!cursor.has_row()) {
    cursor.head = {};
    cursor.before = {};
    waiting_.push_back(&cursor);
    reader_.request(cursor.partition, 1, false);
    return;
  }
  Time watermark = cursor.before.empty() ? cursor.clock.watermark().time : cursor.before[cursor.next];
  if (is_timed_ && cursors_.size() > 1 && !is_merged()) watermark = promise(cursor, cursor.next);
  ready_.emplace_back(watermark, &cursor);
  std::ranges::push_heap(ready_, std::greater());
}

Feed::Cursor& Feed::take_first() {
  std::ranges::pop_heap(ready_, std::greater());
  Cursor& cursor = *ready_.back().second;
  ready_.pop_back();
  return cursor;
}

void Feed::read_ahead() {
  if (threads_ == 1) return;
  std::size_t partitions = 0;
  const auto ask = [&](const Cursor& cursor) {
    reader_.request(cursor.partition, partitions++ == 0 ? threads_ : 1, false);
  };
  if (!waiting_.empty()) ask(*waiting_.front());
  // The top of a heap is not quite in order, which matters little here.
  for (std::size_t i = 0; i < ready_.size() && partitions <= threads_; ++i) ask(*ready_[i].second);
  for (std::size_t i = unopened_; i < cursors_.size() && partitions <= threads_; ++i) ask(cursors_[i]);
}

Batch Feed::sift(const Cursor& cursor, Piece piece) {
  if (piece.failure) std::rethrow_exception(piece.failure);
  if (!piece.batch.columns[scan_.needs->slots().deletes()])
    rows_read_ += piece.batch.rows + piece.bad_records.size();
  for (const BadRecord& record : piece.bad_records) problems_.bad_record(cursor.partition, record);
  if (Tracer* tracer = problems_.tracer())
    piece.batch.columns[scan_.needs->slots().origin()] = tracer->read(scan_.vertex, piece.batch);
  if (piece.bad_rows.empty()) return std::move(piece.batch);
  return take(piece.batch, problems_.bad_rows(piece.batch, std::move(piece.bad_rows), false));
}

void Feed::take_in(Cursor& cursor, Batch rows, bool is_stored) {
  const Slots slots = scan_.needs->slots();
  const bool deletes = rows.columns[slots.deletes()] != nullptr;
  cursor.head = std::move(rows);
  cursor.next = deletes && !scan_.needs->has(slots.deletes()) ? cursor.head.rows : 0;
  cursor.before.clear();
  cursor.part.reset();
  if (is_timed_ && !deletes && cursor.has_row()) stamp(cursor, is_stored);
}

void Feed::stamp(Cursor& cursor, bool is_stored) {
  const Slots slots = scan_.needs->slots();
  const Column& times = *cursor.head.columns[source_.watermark->column];
  const Origin* origins = cursor.head.columns[slots.origin()]->values<Origin>();
  // A join that follows the reading order takes each row's stamp for its own watermark.
  const bool stamps_all = scan_.group && is_clocked_ && is_stored;
  const Time first = cursor.clock.watermark().time;
  const bool is_chosen_whole = cursors_.size() == 1 && !scan_.group;
  if (is_chosen_whole && !times.may_have_nulls() &&
      cursor.clock.observe_if_punctual({times.values<Time>(), times.size},
                                       [origins](std::size_t row) { return origins[row]; })) {
    cursor.before.push_back(first);
    return;
  }

  std::shared_ptr<Column> stamps;
  cursor.before.resize(times.size);
  for (std::size_t row = 0; row < times.size; ++row) {
    const Watermark stamp = cursor.clock.watermark();
    const Time time = times.values<Time>()[row];
    cursor.before[row] = stamp.time;
    if (times.is_null(row)) {
      cursor.clock.observe_null();
    } else {
      cursor.clock.observe(time, origins[row]);
    }
    if (!stamps && (stamps_all || (is_stored && is_clocked_ && time < stamp.time && !times.is_null(row)))) {
      stamps = make_stamps();
      while (stamps->size < row) append_stamp(*stamps, {});
    }
    if (stamps) append_stamp(*stamps, stamp);
  }
  cursor.head.columns[slots.stamp(source_.watermark->column)] = std::move(stamps);
}

// The watermark that a partition may announce while this is its next row: as far as the row will take it, so
// that a file which starts next year does not have to give its first row now.
Time Feed::promise(const Cursor& cursor, std::size_t row) const {
  const Column& times = *cursor.head.columns[source_.watermark->column];
  const Time after = row + 1 < cursor.head.rows ? cursor.before[row + 1] : cursor.clock.watermark().time;
  return times.is_null(row) ? cursor.before[row]
                            : std::clamp(times.values<Time>()[row], cursor.before[row], after);
}

// It goes as far as the watermark will stand when the first of the blocks in hand has gone.
void Feed::choose_blocks() {
  std::vector<Cursor*> taken;
  Time horizon = end_of_time;
  while (!ready_.empty() && ready_.front().first <= horizon) {
    taken.push_back(&take_first());
    horizon = std::min(horizon, taken.back()->clock.watermark().time);
  }
  for (Cursor* cursor : taken) {
    std::size_t end = cursor->clock.watermark().time == horizon ? cursor->head.rows : cursor->next;
    while (end < cursor->head.rows && promise(*cursor, end) <= horizon) ++end;
    if (end > cursor->next) choose(*cursor, end);
    line_up(*cursor);
  }
}

void Feed::choose(Cursor& cursor, std::size_t end, std::optional<std::int64_t> turn) {
  if (!cursor.part) {
    cursor.part = chosen_->parts.size();
    chosen_from_.push_back(&cursor);
    scan_.needs->prune(chosen_->parts.emplace_back(cursor.head));
  }
  RowAddress* out = chosen_->rows.room(end - cursor.next);
  for (std::size_t row = cursor.next; row < end; ++row) *out++ = row_address(*cursor.part, row);
  chosen_->rows.set_end(out);
  rows_given_ += end - cursor.next;
  cursor.next = end;
  if (!turn) return;
  if (!chosen_->turns) chosen_->turns = make_column(Type::integer());
  chosen_->turns->append_value(*turn);
}

bool Feed::choose_row(std::int64_t turn) {
  Cursor& cursor = take_first();
  choose(cursor, cursor.next + 1, turn);
  line_up(cursor);
  return waiting_.empty();
}

void Feed::choose_live(const plan::Change& change, std::size_t row) {
  plan::Change part =
      change.deletes ? change : plan::Change{change.source, slice(change.rows, row, 1), {change.lines[row]}};
  Cursor& cursor = cursors_[0];
  take_in(cursor, sift(cursor, maker_->from_change(part, cursor.partition)), false);
  while (cursor.has_row()) choose(cursor, cursor.next + 1, 0);
}

void Feed::take_pushed(Decoded rows) {
  pushed_ = sift(cursors_[0], maker_->from_block(std::move(rows), cursors_[0].partition));
  next_pushed_ = 0;
}

// A live row is judged by the watermark that the last step left. That is exact for a step's first row, and
// makes no difference to a row that is not behind its own partition's.
std::size_t Feed::punctual_pushed_rows() const {
  const std::size_t left = pushed_.rows - next_pushed_;
  if (!is_clocked_ || left == 0) return left;
  if (scan_.group) return 1;
  const Column& times = *pushed_.columns[source_.watermark->column];
  PartitionClock clock = cursors_[0].clock;
  std::size_t count = 0;
  for (; count < left && !times.is_null(next_pushed_ + count); ++count) {
    const Time time = times.values<Time>()[next_pushed_ + count];
    if (count > 0 && time < clock.watermark().time) break;
    clock.observe(time, 0);
  }
  return std::max<std::size_t>(count, 1);
}

bool Feed::choose_pushed() {
  Cursor& cursor = cursors_[0];
  const std::size_t count = punctual_pushed_rows();
  take_in(cursor, count == pushed_.rows ? pushed_ : slice(pushed_, next_pushed_, count), false);
  for (std::int64_t turn = 0; cursor.has_row(); ++turn) choose(cursor, cursor.next + 1, turn);
  next_pushed_ += count;
  return next_pushed_ < pushed_.rows;
}

std::function<Batch()> Feed::take_chosen() {
  if (chosen_->parts.empty()) return nullptr;
  for (Cursor* cursor : chosen_from_) cursor->part.reset();
  chosen_from_.clear();
  return [chosen = std::exchange(chosen_, std::make_shared<Chosen>())] {
    const bool is_whole = chosen->parts.size() == 1 && chosen->parts[0].rows == chosen->rows.size();
    Batch batch = is_whole ? chosen->parts[0] : gather(chosen->parts, chosen->rows);
    batch.columns[Slots::of(batch).turn()] = chosen->turns;
    return batch;
  };
}

Watermark Feed::watermark() const {
  if (!is_clocked_ || unopened_ < cursors_.size()) return {};
  // Only a live row is judged by the input's watermark, and then there is one partition, with no row in hand.
  if (is_live_ && !has_stored_rows()) return cursors_[0].clock.watermark();
  Watermark least{ready_.empty() ? end_of_time : ready_.front().first};
  for (const Cursor* cursor : waiting_) {
    least = earlier(least, cursor->clock.watermark());
    if (least.time == start_of_time) break;
  }
  return least;
}

Progress Feed::progress() const {
  Progress progress{std::vector<Watermark>(source_.columns.size()), !has_stored_rows(), has_ended_};
  if (is_clocked_) progress.watermarks[source_.watermark->column] = watermark();
  return progress;
}

}  // namespace tenon::run
