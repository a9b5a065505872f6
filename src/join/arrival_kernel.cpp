// The two-sided joins in which the order of arrival decides: max_capacity, ONE TO ONE, and on_late = 'match'.
// They take a row at a time, and release by W alone, at once, because a release frees room or a key.

#include <algorithm>
#include <map>

#include "join/families.h"
#include "join/key_table.h"
#include "join/pool.h"
#include "join/time_sorter.h"
#include "join/two_sided_kernel.h"

namespace tenon::join {
namespace {

using Handle = std::uint32_t;

/// A row that is being joined, or is kept in some window.
struct Row {
  RowId id = no_row;
  Key key = 0;
  Time time = 0;
  /// 0 once it has gone, which tells a timer that it is stale.
  std::uint64_t sequence = 0;
  std::uint32_t seats = 0;
  Side side = left;
  bool is_counted = false;
  bool is_barred = false;
};

/// A row in one window.
struct Seat {
  Links links;
  Handle row = 0;
  bool has_matched = false;
};

struct KeyState {
  std::array<PoolList, 2> kept;
  /// ONE TO ONE: which match of the join it was, or 0 if the key has not matched or is forgotten.
  std::uint64_t match = 0;
  Time remembered_until = 0;
};

/// One window, which is a keyed join of its own. Keyed and interval joins have a single scope.
struct Scope {
  KeyTable<KeyState> keys;
  std::array<std::uint64_t, 2> kept = {0, 0};
  /// With max_matched_keys: the remembered keys, by their match.
  std::map<std::uint64_t, Key> matches;
};

/// In an interval join: releases a seat, or forgets a match, if it is still the one that the timer was set
/// for.
struct Timer {
  Time time;
  Key key;
  std::uint64_t sequence;
  Handle seat;
};

enum class Outcome : std::uint8_t { unmatched, no_room, matched, duplicate };

class ArrivalKernel final : public TwoSidedKernel {
 public:
  using TwoSidedKernel::TwoSidedKernel;

  void push(Side side, const Arrivals& rows) override {
    ledger_.count_arrivals(side, rows.size);
    for (std::size_t i = 0; i < rows.size; ++i) {
      const Time stamp = rows.stamp(i, frontier_.watermark());
      const Extent extent = time_rule_.extent(rows.time(i), stamp);
      const std::uint8_t flags = rows.flag(i);
      const bool takes_room = flags == fails_condition && rules_.max_capacity && !rules_.one_to_one;
      const bool takes_part =
          extent.empty() ? flags == 0 && rules_.on_late == OnLate::match : flags == 0 || takes_room;
      if (!takes_part) {
        turn_away(side, rows.rows[i], flags, extent);
        continue;
      }
      const Row row{rows.rows[i], rows.keys[i], is_interval() ? rows.time(i) : 0, ++sequence_, 1, side,
                    false,        takes_room};
      join(rows_.add(row), extent, stamp);
    }
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    frontier_.advance(inputs);
    const Time watermark = frontier_.watermark();
    for (const Timer& timer : timers_.take_before(watermark)) fire(timer);
    const std::int64_t first_open =
        is_interval() && watermark != end_of_time ? 0 : time_rule_.cutoff(left, watermark);
    while (!scopes_.empty() && scopes_.begin()->first < first_open) {
      close(scopes_.begin()->first, scopes_.begin()->second);
      scopes_.erase(scopes_.begin());
    }
  }

  Time output_watermark(Side side) const override {
    return time_rule_.output_watermark(time_rule_.cutoff(side, frontier_.watermark()), frontier_.watermark());
  }

  std::size_t allocated_bytes() const override {
    constexpr std::size_t map_node_bytes = 64;
    std::size_t bytes = rows_.allocated_bytes() + seats_.allocated_bytes() + timers_.allocated_bytes();
    for (const auto& [window, scope] : scopes_)
      bytes += scope.keys.allocated_bytes() + (scope.matches.size() * map_node_bytes);
    return bytes;
  }

  void visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) override {
    for (Handle handle = 1; handle < rows_.end(); ++handle) {
      if (rows_[handle].sequence != 0 && rows_[handle].side == side) visit(rows_[handle].id);
    }
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    for (auto& entry : scopes_) {
      const std::int64_t window = entry.first;
      entry.second.keys.for_each([&](Key key, const KeyState& state) {
        if (state.match != 0) {
          visit({.kind = Record::Kind::matched_key,
                 .key = key,
                 .time = state.remembered_until,
                 .window = window,
                 .sequence = state.match});
        }
        for_each_seat(state, [&](Handle seat) {
          const Row& row = rows_[seats_[seat].row];
          const auto flags = static_cast<std::uint8_t>((row.is_counted ? Record::counted : 0) |
                                                       (row.is_barred ? Record::barred : 0) |
                                                       (seats_[seat].has_matched ? Record::matched : 0));
          visit({.side = row.side,
                 .flags = flags,
                 .key = key,
                 .time = row.time,
                 .window = window,
                 .sequence = row.sequence,
                 .row = row.id});
        });
      });
    }
  }

 private:
  void restore(std::span<const Record> records) override {
    // Ranges that were apart may have given one sequence to two keys.
    std::map<std::pair<Key, std::uint64_t>, Handle> rows;
    for (const Record& record : records) {
      sequence_ = std::max(sequence_, record.sequence);
      Scope& scope = scopes_[record.window];
      if (record.kind == Record::Kind::matched_key) {
        remember(scope, record.key, record.sequence, record.time);
        continue;
      }
      Handle& handle = rows[{record.key, record.sequence}];
      if (handle == 0) {
        handle = rows_.add({record.row, record.key, record.time, record.sequence, 0, record.side,
                            (record.flags & Record::counted) != 0, (record.flags & Record::barred) != 0});
      }
      keep(scope, handle, (record.flags & Record::matched) != 0);
    }
    // max_matched_keys may be lower than it was.
    for (auto& [window, scope] : scopes_) {
      while (remembers_too_many(scope)) forget_oldest(scope);
    }
  }

  bool is_interval() const { return rules_.family == Family::interval; }

  template <class Visit>
  void for_each_seat(const KeyState& state, Visit visit) {
    for (const PoolList& list : state.kept) {
      for (Handle seat = list.first; seat != 0; seat = seats_[seat].links.next) visit(seat);
    }
  }

  void join(Handle handle, Extent extent, Time stamp) {
    Row& row = rows_[handle];
    const bool is_late = extent.empty();
    if (is_late) {
      row.is_counted = true;
      count_late(row.side, row.id, row.time);
    }
    first_partner_ = no_row;
    Outcome outcome = Outcome::unmatched;
    const Extent windows = time_rule_.has_windows() ? extent : Extent{0, 0};
    for (std::int64_t window = windows.first; window <= windows.last; ++window) {
      outcome = std::max(outcome, join_window(handle, window, stamp, is_late));
    }
    if (outcome == Outcome::duplicate) {
      count(row, Reason::duplicate);
      if (rules_.one_to_one->on_duplicate == OnDuplicate::dead_letter) host_.duplicate(row.side, row.id);
    } else if (outcome == Outcome::matched) {
      count(row, Reason::matched, first_partner_);
    }
    leave(handle, outcome == Outcome::no_room ? Reason::capacity : Reason::no_partner);
  }

  Outcome join_window(Handle handle, std::int64_t window, Time stamp, bool is_late) {
    const Row& row = rows_[handle];
    Scope& scope = scopes_[window];
    const KeyState* state = scope.keys.find(row.key);
    if (rules_.one_to_one && state != nullptr && (state->match != 0 || !state->kept[row.side].empty())) {
      const bool comes_out = is_late || rules_.one_to_one->on_duplicate == OnDuplicate::unmatched;
      if (comes_out) emitter_.unmatched(row.side, row.id, window);
      return is_late ? Outcome::unmatched : Outcome::duplicate;
    }

    partners_.clear();
    if (state != nullptr && !row.is_barred) find_partners(row, state->kept[other(row.side)], stamp);
    for (std::size_t i = 0; i < partners_.size(); ++i) pair(row, seats_[partners_[i]], i == 0, window);
    const bool has_matched = !partners_.empty();
    if (has_matched && rules_.one_to_one) {
      const Row& partner = rows_[seats_[partners_[0]].row];
      remember(scope, row.key, ++sequence_, std::max(deadline(row), deadline(partner)));
      release(scope, partners_[0], window);
      if (remembers_too_many(scope)) forget_oldest(scope);
      return Outcome::matched;
    }

    const bool can_still_match = !is_late && deadline(row) >= frontier_.watermark();
    const bool has_room = !rules_.max_capacity || scope.kept[row.side] < *rules_.max_capacity;
    if (can_still_match && has_room) {
      keep(scope, handle, has_matched);
    } else if (!has_matched) {
      emitter_.unmatched(row.side, row.id, window);
    }
    if (has_matched) return Outcome::matched;
    return can_still_match && !has_room ? Outcome::no_room : Outcome::unmatched;
  }

  Time deadline(const Row& row) const {
    return is_interval() ? time_rule_.deadline(row.side, row.time) : end_of_time;
  }

  void find_partners(const Row& row, PoolList kept, Time stamp) {
    const Extent range = is_interval() ? time_rule_.partners(row.side, {row.time, row.time}) : Extent{0, 0};
    for (Handle seat = kept.first; seat != 0; seat = seats_[seat].links.next) {
      const Row& held = rows_[seats_[seat].row];
      const bool is_in_range = held.time >= range.first && held.time <= range.last && deadline(held) >= stamp;
      if (is_in_range && !held.is_barred) partners_.push_back(seat);
    }
    if (!has_condition_) return;
    for (Buffer<RowId>& rows : tested_) rows.clear();
    for (const Handle seat : partners_) {
      tested_[row.side].push_back(row.id);
      tested_[other(row.side)].push_back(rows_[seats_[seat].row].id);
    }
    const std::uint8_t* holds = test(tested_[left], tested_[right]);
    partners_.set_end(std::remove_if(partners_.begin(), partners_.end(), [&](const Handle& seat) {
      return holds[&seat - partners_.begin()] == 0;
    }));
  }

  void pair(const Row& row, Seat& seat, bool is_rows_first, std::int64_t window) {
    Row& partner = rows_[seat.row];
    if (row.side == left) {
      emitter_.pair(row.id, partner.id, is_rows_first, window);
    } else {
      emitter_.pair(partner.id, row.id, !seat.has_matched, window);
    }
    seat.has_matched = true;
    count(partner, Reason::matched, row.id);
    if (first_partner_ == no_row) first_partner_ = partner.id;
  }

  void count(Row& row, Reason reason, RowId partner = no_row) {
    if (!std::exchange(row.is_counted, true)) ledger_.settle(row.side, row.id, reason, partner);
  }

  void keep(Scope& scope, Handle handle, bool has_matched) {
    Row& row = rows_[handle];
    const Handle seat = seats_.add({{}, handle, has_matched});
    scope.keys.insert(row.key).first->kept[row.side].append(seats_, seat);
    ++scope.kept[row.side];
    ++row.seats;
    if (is_interval()) timers_.add({deadline(row), row.key, row.sequence, seat});
  }

  /// Takes a row out of one of its seats, or out of the hands of `join`. With its last it goes.
  void leave(Handle handle, Reason reason) {
    Row& row = rows_[handle];
    if (--row.seats > 0) return;
    count(row, row.is_barred ? Reason::condition_false : reason);
    row.sequence = 0;
    rows_.give_back(handle);
  }

  void vacate(Handle seat, std::int64_t window) {
    const Handle handle = std::exchange(seats_[seat].row, 0);
    if (!seats_[seat].has_matched) emitter_.unmatched(rows_[handle].side, rows_[handle].id, window);
    leave(handle, Reason::no_partner);
    seats_.give_back(seat);
  }

  void release(Scope& scope, Handle seat, std::int64_t window) {
    const Row row = rows_[seats_[seat].row];
    scope.keys.find(row.key)->kept[row.side].remove(seats_, seat);
    --scope.kept[row.side];
    vacate(seat, window);
    erase_if_unused(scope, row.key);
  }

  void close(std::int64_t window, Scope& scope) {
    partners_.clear();
    scope.keys.for_each([&](Key /*key*/, const KeyState& state) {
      for_each_seat(state, [&](Handle seat) { partners_.push_back(seat); });
    });
    // The table's order is random; the results' should be the same in every run.
    std::ranges::sort(partners_, {}, [&](Handle seat) { return rows_[seats_[seat].row].sequence; });
    for (const Handle seat : partners_) vacate(seat, window);
  }

  void fire(const Timer& timer) {
    Scope& scope = scopes_[0];
    if (timer.seat != 0) {
      if (rows_[seats_[timer.seat].row].sequence == timer.sequence) release(scope, timer.seat, 0);
    } else if (const KeyState* state = scope.keys.find(timer.key);
               state != nullptr && state->match == timer.sequence) {
      forget(scope, timer.key);
    }
  }

  void remember(Scope& scope, Key key, std::uint64_t match, Time until) {
    KeyState& state = *scope.keys.insert(key).first;
    state.match = match;
    state.remembered_until = until;
    if (rules_.one_to_one->max_matched_keys) scope.matches.emplace_hint(scope.matches.end(), match, key);
    if (is_interval()) timers_.add({until, key, match, 0});
  }

  void forget(Scope& scope, Key key) {
    scope.matches.erase(std::exchange(scope.keys.find(key)->match, 0));
    erase_if_unused(scope, key);
  }

  bool remembers_too_many(const Scope& scope) const {
    return !scope.matches.empty() && scope.matches.size() > *rules_.one_to_one->max_matched_keys;
  }
  void forget_oldest(Scope& scope) { forget(scope, scope.matches.begin()->second); }

  static void erase_if_unused(Scope& scope, Key key) {
    const KeyState& state = *scope.keys.find(key);
    if (state.match == 0 && state.kept[left].empty() && state.kept[right].empty()) scope.keys.erase(key);
  }

  std::map<std::int64_t, Scope> scopes_;
  Pool<Row> rows_;
  Pool<Seat> seats_;
  TimeSorter<Timer> timers_;
  /// Numbers both rows and matches.
  std::uint64_t sequence_ = 0;

  Buffer<Handle> partners_;
  RowId first_partner_ = no_row;
  std::array<Buffer<RowId>, 2> tested_;
};

}  // namespace

std::unique_ptr<Kernel> make_arrival_kernel(const Setup& setup) {
  return std::make_unique<ArrivalKernel>(setup);
}

}  // namespace tenon::join
