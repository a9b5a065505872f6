// Many-to-many interval and window joins. A batch of new rows probes the other side's ring, and those
// that a later row could still match stay in their own.

#include "base/bytes.h"
#include "join/bulk_kernel.h"
#include "join/families.h"
#include "join/row_ring.h"

namespace tenon::join {
namespace {

using Position = RingPosition;
using Entries = RowRing::Entries;

/// The new rows that go through each pass together: few enough to stay in the first-level cache.
constexpr std::size_t tile_rows = 512;
/// The last rounds of a probe have few walks, and wait for memory. In a vast ring more rows share those
/// waits.
constexpr std::size_t vast_tile_rows = 2 * tile_rows;

/// A new row, and the held row that its probe has come to.
struct Meeting {
  Position own;
  Position held;
};

class PairKernel final : public BulkKernel {
 public:
  explicit PairKernel(const Setup& setup)
      : BulkKernel(setup),
        rings_{RowRing(time_rule_.reach(), marked_windows(left)),
               RowRing(time_rule_.reach(), marked_windows(right))} {}

  void push(Side side, const Arrivals& rows) override {
    ledger_.count_arrivals(side, rows.size);
    for (SweepSchedule& schedule : schedules_) schedule.count(rows.size);
    const bool is_vast = rings_[other(side)].is_vast();
    const std::size_t tile = is_vast ? vast_tile_rows : tile_rows;
    for (std::size_t first = 0; first < rows.size; first += tile) {
      const auto [end, earliest] = admit(side, rows.part(first, std::min(tile, rows.size - first)));
      if (rings_[other(side)].size() > 0) is_vast ? probe<true>(side, end) : probe<false>(side, end);
      // A row that the other side has passed already is not kept.
      const std::int64_t until = cutoff(side);
      if (earliest >= until) {
        rings_[side].keep(end);
      } else if (release(side, rings_[side].head(), end, until) != end_of_time) {
        rings_[side].keep(rings_[side].close_gaps(end));
      }
    }
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    frontier_.advance(inputs);
    for (const Side side : both_sides) {
      const std::int64_t until = cutoff(side);
      const bool is_urgent = frontier_.is_urgent() || until == end_of_time;
      if (until == swept_until_[side] || !schedules_[side].is_due(rings_[side].size(), is_urgent)) continue;
      rings_[side].sweep_pages(
          until, [&](Position begin, Position end) { return release(side, begin, end, until); });
      swept_until_[side] = until;
    }
  }

  std::size_t allocated_bytes() const override {
    return rings_[left].allocated_bytes() + rings_[right].allocated_bytes();
  }

  void visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) override {
    rings_[side].for_each([visit](Position /*position*/, RingEntry& entry) { visit(entry.row); });
  }

  std::optional<RowId> oldest_row(std::size_t /*part*/, Side side) override {
    return rings_[side].oldest_row();
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    for (const Side side : both_sides) {
      RowRing& ring = rings_[side];
      ring.for_each([&](Position position, const RingEntry& entry) {
        const Extent extent = entry.extent();
        const std::uint8_t flags = entry.has(RingEntry::matched) ? Record::matched | Record::counted : 0;
        visit({.side = side,
               .flags = flags,
               .key = entry.key,
               .time = extent.last,
               .window = extent.first,
               .row = entry.row});
        for (std::int64_t window = extent.first; ring.has_marks() && window <= extent.last; ++window) {
          if (!ring.is_marked(position, window)) continue;
          visit({.kind = Record::Kind::matched_window, .side = side, .key = entry.key, .window = window});
        }
      });
    }
  }

 private:
  void restore(std::span<const Record> records) override {
    for (const Record& record : records) {
      RowRing& ring = rings_[record.side];
      if (record.kind == Record::Kind::matched_window) {
        ByteReader::require(ring.has_marks() && ring.size() > 0);
        const Extent extent = ring.entries()[ring.head() - 1].extent();
        ByteReader::require(record.window >= extent.first && record.window <= extent.last);
        ring.mark(ring.head() - 1, record.window);
        continue;
      }
      ring.reserve(1);
      RingEntry& entry = ring.entries()[ring.head()];
      entry = RingEntry::of(record.key, record.row, {record.window, record.time});
      entry.state |= (record.flags & Record::matched) != 0 ? RingEntry::matched : 0U;
      ring.keep(ring.head() + 1);
    }
  }

  std::size_t marked_windows(Side side) const {
    const bool tells_windows_apart =
        rules_.type.unmatched[side] || (side == left && rules_.type.first_pair_only);
    return time_rule_.is_sliding() && tells_windows_apart ? static_cast<std::size_t>(rules_.windows.per_row())
                                                          : 0;
  }

  /// Writes the rows that can match after the ring's head. Returns where they end, and their earliest extent.
  std::pair<Position, std::int64_t> admit(Side side, const Arrivals& given) {
    RowRing& ring = rings_[side];
    ring.reserve(given.size);
    const Arrivals rows = given;
    const TimeRule rule = time_rule_;
    const Entries entries = ring.entries();
    const Time floor = frontier_.floor(side);
    Position end = ring.head();
    std::int64_t earliest = end_of_time;
    for (std::size_t i = 0; i < rows.size; ++i) {
      const Extent extent = rule.extent(rows.time(i), rows.stamp(i, floor));
      if (rows.flag(i) != 0 || extent.empty()) [[unlikely]] {
        turn_away(side, rows.rows[i], rows.flag(i), extent);
        continue;
      }
      entries[end++] = RingEntry::of(rows.keys[i], rows.rows[i], extent);
      earliest = std::min(earliest, extent.first);
    }
    return {end, earliest};
  }

  /// Starts a walk down each chain that may hold a partner of a new row. Returns how many.
  template <bool IsVast>
  std::size_t start_walks(Side side, Position end) {
    RowRing& held = rings_[other(side)];
    const auto chains = held.chains(parallel_for());
    const Entries own = rings_[side].entries();
    const TimeRule rule = time_rule_;
    const Extent ends = held.ends();
    const Position begin = rings_[side].head();
    walks_.resize((2 * std::size_t{end - begin}) + 1);
    Meeting* const walks = walks_.data();

    // Each pass asks for what the next will read, and its own work hides the wait.
    std::size_t slots = 0;
    for (Position position = begin; position < end; ++position) {
      const Extent range = rule.partners(side, own[position].extent());
      const std::int64_t from = std::max(range.first, ends.first);
      const std::int64_t to = std::min(range.last, ends.last);
      const std::uint64_t hash = chains.hash(own[position].key);
      const std::uint32_t first = chains.slot(hash, chains.stretch(from));
      const std::uint32_t second = chains.slot(hash, chains.stretch(to));
      __builtin_prefetch(chains.heads + first);
      __builtin_prefetch(chains.heads + second);
      const std::size_t overlaps = from <= to ? 1 : 0;
      walks[slots] = {position, first};
      slots += overlaps;
      walks[slots] = {position, second};
      slots += overlaps & static_cast<std::size_t>(first != second);
    }

    const Entries entries = held.entries();
    const Position tail = held.tail();
    std::size_t count = 0;
    for (std::size_t i = 0; i < slots; ++i) {
      const Meeting first{walks[i].own, chains.heads[walks[i].held]};
      if constexpr (!IsVast) entries.prefetch(std::max(first.held, tail));
      walks[count] = first;
      count += first.held >= tail ? 1 : 0;
    }
    return count;
  }

  // All the walks take one step in each round, so that their cache misses overlap and nothing branches.
  // In a vast ring each prefetch also misses the TLB, and holds up its loop until the page is found. More of
  // those waits overlap in a short loop, so there the prefetches have one to themselves.
  template <bool IsVast>
  void probe(Side side, Position end) {
    const Entries own = rings_[side].entries();
    std::size_t count = start_walks<IsVast>(side, end);
    const Entries held = rings_[other(side)].entries();
    const Position tail = rings_[other(side)].tail();
    const TimeRule rule = time_rule_;
    const std::size_t walks_once = one_match_tells_all() ? 1 : 0;
    Meeting* const walks = walks_.data();
    while (count > 0) {
      for (std::size_t i = 0; IsVast && i < count; ++i) held.prefetch(walks[i].held);
      Meeting* hit = hits_.room(count);
      std::size_t going_on = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const Meeting meeting = walks[i];
        const RingEntry& row = own[meeting.own];
        RingEntry& partner = held[meeting.held];
        const Extent range = rule.partners(side, row.extent());
        const auto offset =
            static_cast<std::uint64_t>(partner.last) - static_cast<std::uint64_t>(range.first);
        const auto width = static_cast<std::uint64_t>(range.last) - static_cast<std::uint64_t>(range.first);
        const std::size_t meets =
            static_cast<std::size_t>(row.key == partner.key) & static_cast<std::size_t>(offset <= width);
        *hit = meeting;
        hit += meets;
        Position next = partner.next;
        // With `&&` the compiler may test `meets` first, which can't be predicted.
        if ((walks_once & meets) != 0) {
          if (partner.has(RingEntry::walked)) next = 0;
          partner.state |= RingEntry::walked;
        }
        if constexpr (!IsVast) held.prefetch(std::max(next, tail));
        walks[going_on] = {meeting.own, next};
        going_on += next >= tail ? 1 : 0;
      }
      hits_.set_end(hit);
      count = going_on;
      if (hits_.size() >= limits::chunk_rows || count == 0) settle_hits(side);
    }
  }

  std::array<Position, 2> by_side(Side side, Meeting hit) const {
    return side == left ? std::array{hit.own, hit.held} : std::array{hit.held, hit.own};
  }

  Extent shared_windows(const RingEntry& a, const RingEntry& b) const {
    return {std::max(a.extent().first, b.extent().first), std::min(a.last, b.last)};
  }

  void settle_hits(Side side) {
    const Entries own = rings_[side].entries();
    const Entries held = rings_[other(side)].entries();
    if (time_rule_.is_sliding()) {
      hits_.set_end(std::remove_if(hits_.begin(), hits_.end(), [&](Meeting hit) {
        return shared_windows(own[hit.own], held[hit.held]).empty();
      }));
    }
    if (has_condition_) {
      drop_refused(hits_,
                   [&](Side of, Meeting hit) { return (of == side ? own[hit.own] : held[hit.held]).row; });
    }
    if (gives_every_pair() && !time_rule_.is_sliding() && ledger_.observer() == nullptr) {
      settle_in_bulk(side);
    } else {
      for (const Meeting hit : hits_) settle(by_side(side, hit));
    }
    hits_.clear();
  }

  void settle(std::array<Position, 2> pair) {
    const std::array<RingEntry*, 2> entry = {&rings_[left].entries()[pair[left]],
                                             &rings_[right].entries()[pair[right]]};
    const Extent windows =
        time_rule_.has_windows() ? shared_windows(*entry[left], *entry[right]) : Extent{0, 0};
    for (std::int64_t window = windows.first; window <= windows.last; ++window) {
      emitter_.pair(entry[left]->row, entry[right]->row, !has_matched_in(left, pair[left], window), window);
      for (const Side side : both_sides) {
        if (rings_[side].has_marks()) rings_[side].mark(pair[side], window);
      }
    }
    for (const Side side : both_sides)
      ledger_.count_match(side, entry[side]->row, entry[other(side)]->row, entry[side]->match());
  }

  // What `settle` does, where each hit is one result.
  void settle_in_bulk(Side side) {
    const Entries own = rings_[side].entries();
    const Entries held = rings_[other(side)].entries();
    match_all(side, hits_, [own](Meeting hit) -> auto& { return own[hit.own]; });
    match_all(other(side), hits_, [held](Meeting hit) -> auto& { return held[hit.held]; });
    if (time_rule_.has_windows()) {
      Buffer<std::int64_t>& windows = emitter_.results().windows;
      std::int64_t* out = windows.room(hits_.size());
      for (const Meeting hit : hits_) *out++ = own[hit.own].last;
      windows.set_end(out);
    }
    emitter_.flush_if_full();
  }

  bool has_matched_in(Side side, Position position, std::int64_t window) {
    RowRing& ring = rings_[side];
    return ring.has_marks() ? ring.is_marked(position, window)
                            : ring.entries()[position].has(RingEntry::matched);
  }

  /// Releases the rows that end before the cutoff. Returns the least cutoff that could do more here.
  std::int64_t release(Side side, Position begin, Position end, std::int64_t until) {
    const Entries entries = rings_[side].entries();
    const bool by_window = rings_[side].has_marks() && rules_.type.unmatched[side];
    if (by_window) close_windows(side, begin, end, until);

    unmatched_.resize(end - begin);
    Position* out = unmatched_.data();
    std::int64_t due = end_of_time;
    for (Position position = begin; position < end; ++position) {
      RingEntry& entry = entries[position];
      const std::uint32_t expires = entry.last < until ? 1 : 0;
      *out = position;
      out += expires &
             static_cast<std::uint32_t>((entry.state & (RingEntry::matched | RingEntry::released)) == 0);
      entry.state |= expires * RingEntry::released;
      const std::int64_t own_due = by_window ? entry.extent().first : entry.last;
      due = std::min(due, expires != 0 ? end_of_time : own_due);
    }
    unmatched_.set_end(out);

    if (!rules_.type.unmatched[side] && ledger_.observer() == nullptr) {
      ledger_[side].unmatched += unmatched_.size();
      return due;
    }
    for (const Position position : unmatched_) {
      ledger_.settle(side, entries[position].row, Reason::no_partner);
      if (!by_window) emitter_.unmatched(side, entries[position].row, entries[position].last);
    }
    return due;
  }

  // In sliding windows a row is unmatched window by window, as each one closes.
  void close_windows(Side side, Position begin, Position end, std::int64_t until) {
    RowRing& ring = rings_[side];
    for (Position position = begin; position < end; ++position) {
      RingEntry& entry = ring.entries()[position];
      const Extent extent = entry.extent();
      if (entry.has(RingEntry::released) || extent.first >= until) continue;
      for (std::int64_t window = extent.first; window <= std::min(extent.last, until - 1); ++window) {
        if (!ring.is_marked(position, window)) emitter_.unmatched(side, entry.row, window);
      }
      entry.set_first(std::min(until, extent.last));
    }
  }

  std::array<RowRing, 2> rings_;
  std::array<SweepSchedule, 2> schedules_;

  Buffer<Meeting> walks_;
  Buffer<Meeting> hits_;
  Buffer<Position> unmatched_;
};

}  // namespace

std::unique_ptr<Kernel> make_pair_kernel(const Setup& setup) { return std::make_unique<PairKernel>(setup); }

}  // namespace tenon::join
