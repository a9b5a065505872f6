#include "run/feed.h"

#include <algorithm>
#include <numeric>

namespace tenon::run {
namespace {

using Outlook = Reader::Outlook;

// Of many partitions that are read side by side, a first look shows when the turn of each comes. For most of
// a thousand daily files that is a long way off.
constexpr std::size_t few_partitions = 16;
constexpr std::size_t first_look_bytes = std::size_t{1} << 10;

bool needs_watermark(const plan::Source& source, const Needs& needs) {
  return source.watermark && needs.has(needs.slots().stamp(source.watermark->column));
}

// Columns that are not wanted take no memory, and a row's place in a join's table takes that of about three.
std::uint64_t held_bytes(std::uint64_t stored_bytes, const std::vector<bool>& wanted) {
  constexpr std::size_t table_columns = 3;
  const auto kept = static_cast<std::size_t>(std::ranges::count(wanted, true));
  return static_cast<std::uint64_t>(UInt128{stored_bytes} * (kept + table_columns) /
                                    std::max<std::size_t>(wanted.size(), 1));
}

}  // namespace

Feed::Feed(const plan::Plan& plan, std::size_t source, const Graph::Scan& scan, Connectors& connectors,
           Reader& reader, Problems& problems, const Settings& settings, const SavedSource* saved,
           bool refills)
    : source_(plan.sources[source]),
      number_(source),
      scan_(scan),
      reader_(reader),
      problems_(problems),
      takes_arrivals_(!source_.options && is_live(plan, source)),
      is_clocked_(needs_watermark(source_, *scan.needs)),
      is_timed_(is_clocked_ || (source_.watermark && scan.ordered)),
      threads_(settings.threads),
      keeps_trails_(settings.checkpointing.has_value()),
      saved_(saved),
      is_refilling_(refills) {
  Needs needs = *scan.needs;
  if (is_timed_) {
    needs.add(source_.watermark->column);
    tick_ns_ = source_.columns[source_.watermark->column].field.type.tick_ns();
    // Rounding the delay down moves no row across the watermark: times are whole ticks.
    first_clock_ = {source_.watermark->delay_ns / tick_ns_,
                    source_.max_jump_ns ? std::optional(*source_.max_jump_ns / tick_ns_) : std::nullopt};
  }
  maker_ = std::make_unique<PieceMaker>(source_, std::move(needs), problems.keeps_records());

  if (source_.options || source_.is_pushed) {
    if (keeps_trails_) maker_->want_positions(resumption());
    OpenSource opened = connectors.open_source(source_, maker_->wanted());
    const bool is_crowded = is_timed_ && opened.partitions.size() > few_partitions;
    for (std::unique_ptr<Partition>& partition : opened.partitions) {
      weight_ += held_bytes(partition->size_hint(), maker_->wanted().columns);
      add(std::move(partition), is_crowded ? first_look_bytes : limits::largest_block_bytes);
    }
    ends_when_caught_up_ = opened.newcomers && problems.tracer() != nullptr;
    if (!ends_when_caught_up_) newcomers_ = std::move(opened.newcomers);
    if (source_.endless) weight_ = ~std::uint64_t{0};
  } else {
    const bool is_known = saved != nullptr && !saved->partitions.empty();
    const Cursor& cursor =
        add_cursor(nullptr, {.bookmark = is_known ? std::optional<std::size_t>(0) : std::nullopt});
    std::vector<Piece> pieces;
    for (const plan::Change& change : plan.changes) {
      if (change.source != source || change.live) continue;
      Piece& piece = pieces.emplace_back(maker_->from_change(change, cursor.partition));
      piece.position = "";
      piece.statement = pieces.size();
    }
    reader.add(cursor.partition, std::move(pieces));
  }
  has_ended_ = cursors_.empty() && !newcomers_;
  take_up();
}

void Feed::add(std::unique_ptr<Partition> partition, std::size_t first_bytes) {
  const Cursor& cursor = add_cursor(partition.get(), keeps_trails_ ? partition->start() : Start{});
  reader_.add(cursor.partition, std::move(partition), number_, *maker_, first_bytes);
}

void Feed::look_for_newcomers() {
  if (!newcomers_) return;
  for (std::unique_ptr<Partition>& partition : newcomers_()) add(std::move(partition), limits::block_bytes);
}

void Feed::look_for_news(std::int64_t now_ns) {
  now_ns_ = now_ns;
  if (resting_.empty() || takes_arrivals_) return;
  const std::uint64_t news = reader_.news();
  if (std::exchange(news_seen_, news) == news) return;
  std::erase_if(resting_, [this](Cursor* cursor) {
    const Outlook outlook = reader_.outlook(cursor->partition);
    if (outlook != Outlook::more && outlook != Outlook::ended) return false;
    cursor->is_idle = false;
    waiting_.push_back(cursor);
    return true;
  });
}

void Feed::follow(Feed& leader, Int128 reach_ns) {
  leader.is_leader_ = true;
  leader_ = &leader;
  lag_ns_ = source_.watermark->delay_ns + reach_ns;
}

Feed* Feed::leader_to_wait_for() {
  if (leader_ == nullptr || !leader_->has_backlog()) return nullptr;
  // A block may span a gap of any length, and all that the leader gives meanwhile has to be kept.
  constexpr std::size_t most_rows = 4 * limits::chunk_rows;
  if (!waiting_since_) waiting_since_ = leader_->rows_given();
  if (leader_->pace_ns() <= in_ns(next_cursor().reach()) + lag_ns_ &&
      leader_->rows_given() - *waiting_since_ < most_rows)
    return leader_;
  waiting_since_.reset();
  return nullptr;
}

// Without times to go by, the stored rows of one partition all come before those of the next.
bool Feed::may_open_next() const {
  if (!has_unopened()) return false;
  if (is_timed_ || unopened_ == 0) return true;
  return cursors_[unopened_ - 1].is_live || (ready_.empty() && waiting_.empty());
}

void Feed::open_next() {
  Cursor& cursor = cursors_[unopened_++];
  if (cursor.trail && cursor.trail->has_ended()) {
    cursor.is_live = true;
  } else {
    line_up(cursor);
  }
}

bool Feed::fill() {
  while (true) {
    while (may_open_next()) open_next();
    if (waiting_.empty()) break;
    Cursor& cursor = *waiting_.front();
    std::optional<Piece> piece = reader_.take(cursor.partition);
    const Outlook outlook = piece ? Outlook::more : reader_.outlook(cursor.partition);
    if (!piece && outlook == Outlook::more) {
      reader_.request(cursor.partition, 1, true);
      return false;
    }
    waiting_.pop_front();
    is_cut_off_ |= outlook == Outlook::closed;
    if (piece) {
      take_in(cursor, std::move(*piece));
      line_up(cursor);
    } else if (outlook != Outlook::ended || takes_arrivals_) {
      rest(cursor);
    } else if (cursor.trail && cursor.trail->ends_later()) {
      parked_.push_back(&cursor);
    } else {
      cursor.is_live = true;
      if (cursor.trail) cursor.trail->end();
    }
  }
  has_ended_ |=
      ready_.empty() && resting_.empty() && parked_.empty() && unopened_ == cursors_.size() && !newcomers_;
  return true;
}

void Feed::rest(Cursor& cursor) {
  cursor.is_live = true;
  if (ends_when_caught_up_) return;
  cursor.resting_since_ns = now_ns_;
  resting_.push_back(&cursor);
  news_seen_ = 0;
}

void Feed::line_up(Cursor& cursor) {
  if (!cursor.has_row()) {
    cursor.let_go();
    if (cursor.trail && cursor.trail->has_future()) {
      parked_.push_back(&cursor);
    } else if (std::exchange(cursor.catches_up, false)) {
      rest(cursor);
    } else {
      waiting_.push_back(&cursor);
    }
    reader_.request(cursor.partition, 1, false);
    return;
  }
  const bool promises = is_timed_ && cursors_.size() > 1 && !is_merged();
  ready_.push_back({promises ? cursor.promise(cursor.next) : cursor.watermark().time, &cursor});
  std::ranges::push_heap(ready_, std::greater());
}

Cursor& Feed::take_first() {
  std::ranges::pop_heap(ready_, std::greater());
  Cursor& cursor = *ready_.back().cursor;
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
  for (std::size_t i = 0; i < ready_.size() && partitions <= threads_; ++i) ask(*ready_[i].cursor);
  for (std::size_t i = unopened_; i < cursors_.size() && partitions <= threads_; ++i) {
    if (!cursors_[i].trail || !cursors_[i].trail->has_ended()) ask(cursors_[i]);
  }
}

Batch Feed::sift(Cursor& cursor, Piece piece) {
  if (piece.failure) std::rethrow_exception(piece.failure);
  const Slots slots = scan_.needs->slots();
  // The sequencer itself knows which of the script's live rows have come.
  Trail* const trail = cursor.trail && !(takes_arrivals_ && piece.is_live) ? &*cursor.trail : nullptr;
  const auto is_counted = [trail](std::uint64_t line) {
    return trail != nullptr && trail->has_counted(line);
  };
  const auto is_news = [trail](std::uint64_t line) {
    return trail != nullptr ? std::optional(!trail->has_reported(line)) : std::nullopt;
  };
  const std::size_t rows = piece.batch.rows;
  std::size_t old_rows = 0;
  while (old_rows < rows && is_counted(piece.line(old_rows))) ++old_rows;
  rows_read_ += rows - old_rows - count_deletes(slice(piece.batch, old_rows, rows - old_rows));
  std::uint64_t end_line = rows > 0 ? piece.line(rows - 1) + 1 : 0;
  for (const BadRecord& record : piece.bad_records) {
    end_line = std::max(end_line, record.line + 1);
    if (is_counted(record.line)) continue;
    ++rows_read_;
    problems_.bad_record(cursor.partition, record, is_news(record.line));
  }
  if (Tracer* tracer = problems_.tracer())
    piece.batch.columns[slots.origin()] = tracer->read(scan_.vertex, piece.batch);
  if (!piece.bad_rows.empty()) {
    piece.batch =
        take(piece.batch, rows_without(rows, std::move(piece.bad_rows), [&](const expr::RowError& error) {
               if (error.row >= old_rows)
                 problems_.bad_input_row(piece.batch, error.row, error.message,
                                         trail != nullptr ? is_news(piece.line(error.row)) : std::nullopt);
             }));
  }
  if (!scan_.needs->has(slots.deletes())) drop_deletes(piece.batch);
  if (trail == nullptr) return std::move(piece.batch);
  Buffer<std::uint64_t> lines(piece.batch.rows);
  for (std::size_t row = 0; row < lines.size(); ++row) lines[row] = piece.line(row);
  return trail->take_in(std::move(piece.batch), std::move(lines), end_line, std::move(piece.position),
                        piece.is_live);
}

void Feed::take_in(Cursor& cursor, Piece piece) {
  const bool is_live = piece.is_live;
  cursor.catches_up = piece.catches_up && !ends_when_caught_up_;
  present(cursor, sift(cursor, std::move(piece)), is_live);
}

void Feed::present(Cursor& cursor, Batch rows, bool is_live) {
  using Stamping = Cursor::Stamping;
  cursor.take_in(std::move(rows), is_live);
  if (!is_timed_ || !cursor.has_row()) return;
  // A join that follows the reading order takes each row's stamp for its own watermark.
  const Stamping stamping = !is_clocked_ || is_live ? Stamping::none
                            : scan_.group           ? Stamping::all_rows
                                                    : Stamping::late_rows;
  cursor.observe(source_.watermark->column, stamping, cursors_.size() == 1 && !scan_.group && !newcomers_);
}

void Feed::take_arrival(Piece piece) {
  piece.is_live = piece.catches_up = true;
  resting_.clear();
  take_in(cursors_[0], std::move(piece));
  line_up(cursors_[0]);
}

void Feed::take_change(const plan::Change& change, std::size_t row) {
  const plan::Change part =
      change.deletes ? change : plan::Change{change.source, slice(change.rows, row, 1), {change.lines[row]}};
  take_arrival(maker_->from_change(part, cursors_[0].partition));
}

void Feed::take_pushed(Decoded rows) {
  take_arrival(maker_->from_block(std::move(rows), cursors_[0].partition));
}

// It goes as far as the watermark will stand when the first of the blocks in hand has gone. A partition that
// then rests sets no such limit.
void Feed::choose_blocks() {
  std::vector<Cursor*> taken;
  Time horizon = end_of_time;
  while (!ready_.empty() && ready_.front().watermark <= horizon) {
    taken.push_back(&take_first());
    if (!taken.back()->catches_up) horizon = std::min(horizon, taken.back()->reach());
  }
  for (Cursor* cursor : taken) {
    std::size_t end = cursor->reach() <= horizon ? cursor->head.rows : cursor->next;
    while (end < cursor->head.rows && cursor->promise(end) <= horizon) ++end;
    end = cursor->end_of_step(end);
    if (end > cursor->next) choose(*cursor, end);
    line_up(*cursor);
  }
  const bool are_live = std::ranges::all_of(taken, &Cursor::is_live) && has_given_live_rows_;
  if (!are_live || !scan_.needs->has(scan_.needs->slots().turn())) return;
  for (std::size_t row = 0; row < chosen_->size(); ++row) add_turn(static_cast<std::int64_t>(row));
}

void Feed::choose(Cursor& cursor, std::size_t end) {
  if (!cursor.part) {
    cursor.part = chosen_->parts.size();
    chosen_from_.push_back(&cursor);
    scan_.needs->prune(chosen_->parts.emplace_back(cursor.head));
    has_given_live_rows_ |= cursor.is_live;
  }
  if (*cursor.part == 0 && chosen_->other_rows.empty() && cursor.next == chosen_->leading_rows) {
    chosen_->leading_rows = end;
  } else {
    RowAddress* out = chosen_->other_rows.room(end - cursor.next);
    for (std::size_t row = cursor.next; row < end; ++row) *out++ = row_address(*cursor.part, row);
    chosen_->other_rows.set_end(out);
  }
  rows_given_ += end - cursor.next;
  cursor.next = end;
}

void Feed::add_turn(std::int64_t turn) {
  if (!chosen_->turns) chosen_->turns = make_column(Type::integer());
  chosen_->turns->append_value(turn);
}

bool Feed::choose_row(std::int64_t turn, std::optional<Int128> stamp_ns) {
  Cursor& cursor = take_first();
  if (stamp_ns && is_clocked_ && *stamp_ns > in_ns(start_of_time))
    chosen_->stamps.emplace_back(chosen_->size(), saturate(floor_div<Int128>(*stamp_ns, tick_ns_)));
  choose(cursor, cursor.next + 1);
  add_turn(turn);
  line_up(cursor);
  return cursor.has_row();
}

Batch Feed::Chosen::gather_rows() const {
  if (parts.size() == 1 && parts[0].rows == size()) return parts[0];
  if (leading_rows == 0) return gather(parts, other_rows);
  Buffer<RowAddress> rows(leading_rows);
  std::iota(rows.begin(), rows.end(), row_address(0, 0));
  rows.append(other_rows);
  return gather(parts, rows);
}

Batch Feed::Chosen::make(std::size_t time_column) const {
  Batch batch = gather_rows();
  batch.columns[Slots::of(batch).turn()] = turns;
  if (stamps.empty()) return batch;
  ColumnPtr& column = batch.columns[Slots::of(batch).stamp(time_column)];
  auto all = make_stamps();
  auto stamp = stamps.begin();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const bool is_listed = stamp != stamps.end() && stamp->first == row;
    append_stamp(*all, is_listed ? Watermark{(stamp++)->second} : stamp_at(column.get(), row));
  }
  column = std::move(all);
  return batch;
}

std::function<Batch()> Feed::take_chosen() {
  if (chosen_->parts.empty()) return nullptr;
  for (Cursor* cursor : chosen_from_) cursor->part.reset();
  chosen_from_.clear();
  return [chosen = std::exchange(chosen_, std::make_shared<Chosen>()),
          time_column = is_clocked_ ? source_.watermark->column : 0] { return chosen->make(time_column); };
}

Watermark Feed::backlog_watermark() const {
  if (!is_clocked_ || unopened_ < cursors_.size()) return {};
  Watermark least{end_of_time};
  if (!ready_.empty()) least = later(next_cursor().watermark(), {ready_.front().watermark});
  for (const Cursor* cursor : waiting_) {
    least = earlier(least, cursor->watermark());
    if (least.time == start_of_time) break;
  }
  return least;
}

Watermark Feed::watermark() const {
  Watermark least = backlog_watermark();
  for (const Cursor* cursor : resting_) {
    if (!cursor->is_idle) least = earlier(least, cursor->watermark());
  }
  for (const Cursor* cursor : parked_) least = earlier(least, cursor->watermark());
  return least.time == end_of_time && !has_ended_ ? announced_ : later(announced_, least);
}

Progress Feed::progress(bool ends_refill) {
  Progress progress{.watermarks = std::vector<Watermark>(source_.columns.size()),
                    .caught_up = is_caught_up(),
                    .ended = has_ended_,
                    .is_live = has_given_live_rows_,
                    .now_ns = now_ns_};
  if (is_clocked_) progress.watermarks[source_.watermark->column] = announced_ = watermark();
  if (is_refilling_) hold_back_refill(progress, ends_refill);
  has_been_caught_up_ |= progress.caught_up;
  return progress;
}

bool Feed::update_idleness() {
  if (!source_.idle_timeout_ns || !is_clocked_ || has_ended_) return false;
  for (Cursor* cursor : resting_) {
    if (cursor->is_idle || now_ns_ - cursor->resting_since_ns < *source_.idle_timeout_ns) continue;
    // If the run has been held up, rows may have come that it has not looked at.
    cursor->is_idle = reader_.outlook(cursor->partition) == Outlook::quiet;
  }
  return !has_backlog() && std::ranges::all_of(resting_, &Cursor::is_idle);
}

bool Feed::is_stirring() const {
  return std::ranges::any_of(resting_, [this](const Cursor* cursor) {
    return reader_.outlook(cursor->partition) != Outlook::quiet;
  });
}

Int128 Feed::furthest_ns() const {
  Watermark furthest = announced_;
  for (const Cursor* cursor : resting_) furthest = later(furthest, cursor->watermark());
  return in_ns(furthest.time);
}

void Feed::carry_to(Int128 watermark_ns) {
  if (watermark_ns > in_ns(start_of_time))
    announced_ = later(announced_, {saturate(floor_div<Int128>(watermark_ns, tick_ns_))});
}

const Cursor* Feed::hindmost() const {
  const Cursor* least = ready_.empty() ? nullptr : &next_cursor();
  const auto consider = [&least](const Cursor* cursor) {
    if (!cursor->is_idle && (least == nullptr || cursor->watermark().time < least->watermark().time))
      least = cursor;
  };
  std::ranges::for_each(waiting_, consider);
  std::ranges::for_each(resting_, consider);
  return is_clocked_ ? least : nullptr;
}

InputStatus Feed::status() const {
  const auto finite_ns = [this](Time time) {
    return is_clocked_ && is_finite(time) ? std::optional(in_ns(time)) : std::nullopt;
  };
  InputStatus status{{source_.name, rows_read_}, finite_ns(announced_.time)};
  const auto add = [&](const Cursor* cursor, bool is_caught_up) {
    status.partitions.push_back({.number = cursor->partition,
                                 .name = problems_.partition_name(cursor->partition),
                                 .watermark_ns = finite_ns(cursor->watermark().time),
                                 .is_caught_up = is_caught_up,
                                 .is_idle = cursor->is_idle,
                                 .partition = problems_.partition(cursor->partition)});
  };
  for (const Ready& ready : ready_) add(ready.cursor, false);
  for (const Cursor* cursor : waiting_) add(cursor, false);
  for (const Cursor* cursor : resting_) add(cursor, true);
  std::ranges::sort(status.partitions, {}, &PartitionStatus::number);
  return status;
}

}  // namespace tenon::run
