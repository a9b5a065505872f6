// Both sides wait in a time sorter until the right watermark passes them, and are then swept in time order.
// In a backlog the sweep also stays behind the left watermark. A key then needs only its newest version,
// which stands in the key's slot:
//
//   quote 10:00:01   replaces the slot        trade 10:00:02   reads the slot

#include <algorithm>

#include "join/asof_keys.h"
#include "join/basic_kernel.h"
#include "join/families.h"
#include "join/time_sorter.h"

namespace tenon::join {
namespace {

using Slot = AsofKeys::Slot;
using WaitingRow = AsofKeys::WaitingRow;

constexpr RowId left_bit = RowId{1} << 63;

/// A row of either side in the sorter. A right row's time there is its `serves_from`.
struct SortedRow {
  Time time;
  Key key;
  /// A left row's has `left_bit` too.
  RowId tagged_row;

  bool is_left() const { return tagged_row >= left_bit; }
  RowId row() const { return tagged_row & ~left_bit; }
  /// A left row sees the versions of its own time.
  bool yields() const { return is_left(); }
};

class AsofKernel final : public BasicKernel {
 public:
  explicit AsofKernel(const Setup& setup) : BasicKernel(setup), asof_(rules_.asof), keys_(asof_, ledger_) {}

  void push(Side side, const Arrivals& rows) override {
    schedule_.count(rows.size);
    if (side == left) {
      push_left(rows);
    } else {
      push_right(rows);
    }
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    frontier_.advance(inputs);
    const bool answers_all = frontier_[right].caught_up && asof_.wait == Wait::caught_up;
    const Time proved_before = answers_all ? end_of_time : frontier_[right].watermark;
    const bool is_live = frontier_[left].caught_up && frontier_[right].caught_up;
    Time limit = proved_before;
    if (is_live && asof_.keep_versions) {
      limit = end_of_time;  // It must see each key's versions and waiting rows together.
    } else if (!frontier_.is_urgent() && limit != end_of_time && frontier_.floor(left) != start_of_time) {
      limit = std::min(limit, frontier_.floor(left));
    }
    known_before_ = std::min(limit, proved_before);
    sweep(limit);
    keys_.answer_proved(known_before_, /*settles_all=*/has_condition_,
                        [this](Key key, const WaitingRow& row, const Choice& choice) {
                          answer({row.time, key, row.row}, choice);
                        });
    test_pairs();
    has_been_live_ |= is_live;
    keys_.end_changes(has_been_live_ && sorted_lefts_ == 0);

    if (frontier_.watermark() == end_of_time) {
      keys_.release_all();
    } else if (schedule_.is_due(keys_.trimming_work(), false)) {
      keys_.trim(std::min(frontier_.floor(left), sorted_lefts_ == 0 ? end_of_time : limit));
    }
  }

  // The left rows that it holds are in the queue that orders its answers, which accounts for them.
  Time output_watermark(Side side) const override {
    return side == left ? frontier_.floor(left) : start_of_time;
  }

  std::size_t allocated_bytes() const override { return sorter_.allocated_bytes() + keys_.allocated_bytes(); }

  void visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) override {
    sorter_.for_each([&](SortedRow& sorted) {
      if (sorted.is_left() != (side == left) || sorted.row() == no_row) return;
      RowId row = sorted.row();
      visit(row);
      sorted.tagged_row = row | (sorted.tagged_row & left_bit);
    });
    keys_.visit_rows(side, visit);
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    const auto visit_version = [visit](Key key, const Version& version) {
      const auto flags = static_cast<std::uint8_t>((version.is_counted ? Record::counted : 0) |
                                                   (version.is_late ? Record::late : 0));
      visit({.side = right,
             .flags = flags,
             .key = key,
             .time = version.time,
             .window = version.serves_from,
             .row = version.row});
    };
    const auto visit_left = [visit](Key key, const WaitingRow& row) {
      visit({.side = left,
             .flags = static_cast<std::uint8_t>(row.is_stored ? Record::stored : 0),
             .key = key,
             .time = row.time,
             .row = row.row});
    };
    keys_.visit_held(visit_version, visit_left);
    sorter_.for_each([&](const SortedRow& row) {
      row.is_left() ? visit_left(row.key, {row.time, row.row(), !has_been_live_})
                    : visit_version(row.key, version_of(row));
    });
  }

 private:
  void restore(std::span<const Record> records) override {
    has_been_live_ = frontier_[left].has_been_live;
    for (const Record& record : records) {
      if (record.side == left) {
        keys_.wait(record.key, {record.time, record.row, (record.flags & Record::stored) != 0});
        continue;
      }
      keys_.add_version(record.key,
                        {record.time, record.window, record.row, (record.flags & Record::counted) != 0,
                         (record.flags & Record::late) != 0});
    }
  }

  /// Puts the first rows in the sorter, as far as none of them can be late or has a flag. Returns how many.
  [[gnu::noinline]] std::size_t sort_ordinary(const Arrivals& rows, Time watermark, Time lag, RowId tag) {
    if (rows.flags != nullptr || rows.stamps != nullptr || watermark >= end_of_time - lag) return 0;
    return sorter_.add_until_before(watermark + lag, rows.size, [rows, lag, tag](std::size_t i) {
      return SortedRow{rows.times[i] + lag, rows.keys[i], rows.rows[i] | tag};
    });
  }

  void push_left(const Arrivals& rows) {
    ledger_.count_arrivals(left, rows.size);
    const Time floor = frontier_.floor(left);
    std::size_t i = sort_ordinary(rows, floor, 0, left_bit);
    for (sorted_lefts_ += i; i < rows.size; ++i) {
      const bool is_late = (rows.flag(i) & null_time) == 0 && rows.times[i] < rows.stamp(i, floor);
      if (is_late) [[unlikely]] {
        turn_away_late(left, rows.rows[i], rows.times[i]);
      } else if (rows.flag(i) != 0) [[unlikely]] {
        settle_unmatched(left, rows.rows[i], reason_for(rows.flag(i)));
      } else {
        sorter_.add({rows.times[i], rows.keys[i], rows.rows[i] | left_bit});
        ++sorted_lefts_;
      }
    }
  }

  void push_right(const Arrivals& rows) {
    const Time watermark = frontier_[right].watermark;
    std::size_t deletions = 0;
    std::size_t i = watermark == start_of_time ? 0 : sort_ordinary(rows, watermark, keys_.lag(), 0);
    for (; i < rows.size; ++i) {
      SortedRow row{rows.times[i] + keys_.lag(), rows.keys[i], rows.rows[i]};
      const std::uint8_t flags = rows.flag(i);
      if (const Time stamp = rows.stamp(i, watermark); flags != 0 || rows.times[i] < stamp) [[unlikely]] {
        deletions += (flags & deletes) != 0 ? 1 : 0;
        if (!admit_unusual(row, flags, stamp)) continue;
      }
      // With no watermark to sweep by, sorting each key's versions is cheaper than sorting them all.
      if (watermark == start_of_time) {
        keys_.add_version(row.key, version_of(row));
      } else {
        sorter_.add(row);
      }
    }
    ledger_.count_arrivals(right, rows.size - deletions);
  }

  /// For a right row that is late or has a flag. Returns whether it goes on as an ordinary version.
  bool admit_unusual(SortedRow& row, std::uint8_t flags, Time stamp) {
    const Time time = row.time - keys_.lag();
    const bool is_late = (flags & null_time) == 0 && time < stamp;
    if ((flags & deletes) != 0) {
      row.tagged_row = no_row;
    } else if (is_late) {
      count_late(right, row.row(), time);
    } else {
      ledger_.settle(right, row.row(), reason_for(flags));
    }
    if ((flags & ~deletes) != 0) return false;
    if (is_late) keys_.add_version(row.key, {time, stamp, row.row(), true, true});
    return !is_late;
  }

  Version version_of(const SortedRow& row) const {
    return {row.time - keys_.lag(), row.time, row.row(), row.row() == no_row};
  }

  void sweep(Time limit) {
    const bool looks_back = asof_.direction == Direction::back;
    // A pair that awaits its test needs its version to stay.
    const Time replace_until = looks_back && !has_condition_ ? frontier_.floor(left) : start_of_time;
    const Time answer_before = looks_back ? known_before_ : start_of_time;
    const bool is_plain =
        limit <= std::min(replace_until, answer_before) && ledger_.observer() == nullptr && !asof_.real_times;
    const auto sweep_tile = [&](std::span<const SortedRow> rows) {
      KeyTable<Slot>& table = keys_.slots();
      KeyTable<Slot>::FewValues slots;
      table.find_likely(rows, &SortedRow::key, slots);
      const std::size_t capacity = table.capacity();
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const bool may_take_slots = is_plain && slots[i] != nullptr && table.capacity() == capacity;
        if (may_take_slots && (i += sweep_slots(rows.subspan(i), &slots[i])) == rows.size()) break;
        const SortedRow& row = rows[i];
        sorted_lefts_ -= row.is_left() ? 1 : 0;
        if (!row.is_left()) {
          take_version(row, replace_until);
        } else if (row.time < answer_before) {
          look_back(row);
        } else {
          keys_.wait(row.key, {row.time, row.row(), !has_been_live_});
        }
      }
    };
    sorter_.take_before(limit, [&](std::span<const SortedRow> rows) {
      constexpr std::size_t tile_rows = std::tuple_size_v<KeyTable<Slot>::FewValues>;
      for (std::size_t first = 0; first < rows.size(); first += tile_rows)
        sweep_tile(rows.subspan(first, std::min(tile_rows, rows.size() - first)));
    });
  }

  /// What `take_version` and `look_back` do, for as long as each row finds a version in its key's slot. It
  /// does not branch on the side, which can't be predicted. Returns how many rows it took.
  [[gnu::noinline]] std::size_t sweep_slots(std::span<const SortedRow> rows, Slot* const* slots) {
    Results& results = emitter_.results();
    RowId* const lefts = results.rows[left].room(rows.size());
    RowId* const rights = results.rows[right].room(rows.size());
    const Time lag = keys_.lag();
    const auto oldest = static_cast<std::uint64_t>(asof_.tolerance.value_or(end_of_time));
    // A left row is written here, in place of the version.
    Slot spare{};
    std::size_t pairs = 0;
    std::uint64_t uncounted = 0;
    std::uint64_t first_matches = 0;
    std::size_t i = 0;
    for (; i < rows.size(); ++i) {
      const Time time = rows[i].time;
      const RowId tagged_row = rows[i].tagged_row;
      Slot* const slot = slots[i];
      // A slot that has a series has no row.
      if (slot == nullptr || slot->row == no_row || tagged_row == no_row || slot->time + lag > time) break;
      const std::uint64_t is_left = tagged_row >> 63;
      const std::uint64_t age = static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(slot->time);
      if (age * is_left > oldest) break;
      lefts[pairs] = tagged_row & ~left_bit;
      rights[pairs] = slot->row;
      pairs += is_left;
      const std::uint64_t is_new = slot->is_counted ? 0 : 1;
      uncounted += is_new;
      first_matches += is_new & is_left;
      slot->is_counted = is_left != 0;
      Slot* const replaced = std::array{slot, &spare}[is_left];
      replaced->time = time - lag;
      replaced->row = tagged_row;
    }
    results.rows[left].set_end(lefts + pairs);
    results.rows[right].set_end(rights + pairs);
    sorted_lefts_ -= pairs;
    ledger_[left].matched += pairs;
    ledger_[right].unmatched += uncounted - first_matches;
    ledger_[right].matched += first_matches;
    emitter_.flush_if_full();
    return i;
  }

  void take_version(const SortedRow& row, Time replace_until) {
    Slot* slot = keys_.slots().find(row.key);
    if (slot != nullptr && slot->series == 0 && row.time <= replace_until &&
        slot->time + keys_.lag() <= row.time) [[likely]] {
      ledger_.count_release(right, slot->row, slot->is_counted);
      *slot = AsofKeys::slot_of(version_of(row));
    } else {
      keys_.add_version(row.key, version_of(row));
    }
  }

  void look_back(const SortedRow& row) {
    Slot* slot = keys_.slots().find(row.key);
    if (slot == nullptr) {
      settle_unmatched(left, row.row(), Reason::no_partner);
    } else if (slot->series != 0) {
      Versions& versions = keys_.versions(*slot);
      keys_.settle(versions);
      answer(row, versions.choose(asof_, row.time));
    } else if (slot->time + keys_.lag() > row.time) {
      answer(row, {});
    } else {
      Version version = keys_.version_in(*slot);
      answer(row,
             {&version, !asof_.tolerance || gap_between(asof_, slot->time, row.time) <= *asof_.tolerance});
      slot->is_counted = version.is_counted;
    }
  }

  [[gnu::always_inline]] void answer(const SortedRow& row, const Choice& choice) {
    Version* version = choice.version;
    if (version == nullptr) {
      settle_unmatched(left, row.row(), Reason::no_version_yet);
    } else if (version->row == no_row) {
      settle_unmatched(left, row.row(), Reason::no_partner);
    } else if (!choice.is_within_tolerance) {
      settle_unmatched(left, row.row(), Reason::outside_tolerance, version->row);
    } else if (has_condition_) {
      untested_.push_back({version->time, row.key});
      tested_[left].push_back(row.row());
      tested_[right].push_back(version->row);
    } else {
      pair(row.row(), version->row, version->is_counted);
    }
  }

  void pair(RowId left_row, RowId right_row, bool& is_counted) {
    ledger_.settle(left, left_row, Reason::matched, right_row);
    ledger_.count_match(right, right_row, left_row, !std::exchange(is_counted, true));
    emitter_.pair(left_row, right_row, true);
  }

  void test_pairs() {
    for (std::size_t first = 0; first < untested_.size(); first += limits::chunk_rows) {
      const std::size_t count = std::min(limits::chunk_rows, untested_.size() - first);
      const std::uint8_t* holds = test(std::span(tested_[left]).subspan(first, count),
                                       std::span(tested_[right]).subspan(first, count));
      for (std::size_t i = first; i < first + count; ++i) {
        if (holds[i - first] == 0) {
          settle_unmatched(left, tested_[left][i], Reason::condition_false, tested_[right][i]);
          continue;
        }
        Slot& slot = *keys_.slots().find(untested_[i].key);
        bool& is_counted = slot.series == 0
                               ? slot.is_counted
                               : keys_.versions(slot).find(untested_[i].time, tested_[right][i])->is_counted;
        pair(tested_[left][i], tested_[right][i], is_counted);
      }
    }
    untested_.clear();
    for (Buffer<RowId>& rows : tested_) rows.clear();
  }

  const Asof asof_;

  TimeSorter<SortedRow> sorter_;
  std::size_t sorted_lefts_ = 0;
  AsofKeys keys_;
  /// Every version that serves from before this time has been taken in, or is not waited for.
  Time known_before_ = start_of_time;
  /// Whether both inputs have given all their stored rows.
  bool has_been_live_ = false;
  SweepSchedule schedule_;

  /// The versions of the pairs in `tested_`.
  Buffer<AsofKeys::KeyTime> untested_;
  std::array<Buffer<RowId>, 2> tested_;
};

}  // namespace

std::unique_ptr<Kernel> make_asof_kernel(const Setup& setup) { return std::make_unique<AsofKernel>(setup); }

}  // namespace tenon::join
