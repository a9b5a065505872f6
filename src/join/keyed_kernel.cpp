// Many-to-many joins without times. Each side is a list in the order of arrival, which is held whole until
// the other side ends. It gets an index when the other side first asks it for a key.

#include "base/error.h"
#include "join/bulk_kernel.h"
#include "join/families.h"
#include "join/key_index.h"

namespace tenon::join {
namespace {

using Position = KeyIndex::Position;
using Link = KeyIndex::Link;

/// The new rows that look for their partners together: enough to share the waits for memory.
constexpr std::size_t asking_rows = 2048;

/// A new row, and a held row of its key.
struct Walk {
  Position own;
  Link held;
};

struct KeyedSide {
  explicit KeyedSide(KeyIndex::Chains chains) : index(chains) {}

  Buffer<KeyedRow> rows;
  /// How many of them have matched, which saves a pass over all when they are released.
  std::size_t matched = 0;
  KeyIndex index;
};

class KeyedKernel final : public BulkKernel {
 public:
  explicit KeyedKernel(const Setup& setup)
      : BulkKernel(setup),
        chains_(one_match_tells_all() ? KeyIndex::Chains::once_only : KeyIndex::Chains::whole),
        sides_{KeyedSide(chains_), KeyedSide(chains_)} {}

  void push(Side side, const Arrivals& rows) override {
    ledger_.count_arrivals(side, rows.size);
    KeyedSide& own = sides_[side];
    for (std::size_t done = 0; done < rows.size; done += asking_rows) {
      const std::size_t first = own.rows.size();
      const std::size_t matched_before = own.matched;
      admit(side, rows.part(done, std::min(asking_rows, rows.size - done)));
      if (!sides_[other(side)].rows.empty()) probe(side, first);
      if (cutoff(side) == end_of_time) release(side, first, own.matched - matched_before);
    }
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    frontier_.advance(inputs);
    for (const Side side : both_sides) {
      if (cutoff(side) == swept_until_[side]) continue;
      release(side, 0, sides_[side].matched);
      sides_[side] = KeyedSide(chains_);
      swept_until_[side] = cutoff(side);
    }
  }

  std::size_t allocated_bytes() const override {
    // Pages that a list has not reached yet are not resident.
    std::size_t bytes = 0;
    for (const KeyedSide& side : sides_)
      bytes += (side.rows.size() * sizeof(KeyedRow)) + side.index.allocated_bytes();
    return bytes;
  }

  void visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) override {
    for (KeyedRow& held : sides_[side].rows) {
      RowId row = held.row;
      visit(row);
      if (row != held.row) held.row = row;
    }
  }

  std::optional<RowId> oldest_row(std::size_t /*part*/, Side side) override {
    return sides_[side].rows.empty() ? no_row : sides_[side].rows[0].row;
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    for (const Side side : both_sides) {
      for (const KeyedRow& held : sides_[side].rows) {
        const std::uint8_t flags = held.is_matched != 0 ? Record::matched | Record::counted : 0;
        visit({.side = side, .flags = flags, .key = held.key, .row = held.row});
      }
    }
  }

 private:
  void restore(std::span<const Record> records) override {
    for (const Record& record : records) {
      KeyedSide& side = sides_[record.side];
      const bool is_matched = (record.flags & Record::matched) != 0;
      KeyedRow* const out = room(record.side, 1);
      *out = {record.key, record.row, is_matched};
      side.rows.set_end(out + 1);
      side.matched += is_matched ? 1 : 0;
    }
  }

  KeyedRow* room(Side side, std::size_t count) {
    if (sides_[side].rows.size() + count > KeyIndex::most_rows)
      throw Error("one side of a join would hold more than a billion rows in one shard");
    return sides_[side].rows.room(count);
  }

  /// Adds the rows that can match to their list.
  void admit(Side side, const Arrivals& given) {
    const Arrivals rows = given;
    KeyedRow* out = room(side, rows.size);
    for (std::size_t i = 0; i < rows.size; ++i) {
      if (rows.flag(i) != 0) [[unlikely]] {
        turn_away(side, rows.rows[i], rows.flag(i), {0, 0});
        continue;
      }
      *out++ = {rows.keys[i], rows.rows[i], 0};
    }
    sides_[side].rows.set_end(out);
  }

  // All the walks take one step in each round, so that their cache misses overlap.
  void probe(Side side, std::size_t first) {
    KeyedSide& held = sides_[other(side)];
    held.index.extend(held.rows, parallel_for());
    const std::span<const KeyedRow> askers = std::span(sides_[side].rows).subspan(first);
    std::array<Link, asking_rows> newest;
    held.index.find(held.rows, askers, newest.data());

    std::array<Walk, asking_rows> walks;
    std::size_t count = 0;
    for (std::size_t i = 0; i < askers.size(); ++i) {
      walks[count] = {static_cast<Position>(first + i), newest[i]};
      count += newest[i] ? 1 : 0;
    }
    while (count > 0) {
      hits_.append(std::span(walks).first(count));
      const std::size_t round = std::exchange(count, 0);
      for (std::size_t i = 0; i < round; ++i) {
        const Walk walk = walks[i];
        walks[count] = walk;
        count += walk.held.has_older() ? 1 : 0;
      }
      const std::span going_on = std::span(walks).first(count);
      for (const Walk& walk : going_on) __builtin_prefetch(&held.index.older(walk.held.position()));
      for (Walk& walk : going_on) {
        walk.held = held.index.older(walk.held.position());
        __builtin_prefetch(&held.rows[walk.held.position()]);
      }
      if (hits_.size() >= asking_rows || count == 0) settle_hits(side);
    }
  }

  KeyedRow& row_of(Side of, Side asking, Walk hit) {
    return sides_[of].rows[of == asking ? hit.own : hit.held.position()];
  }

  void settle_hits(Side side) {
    if (has_condition_)
      drop_refused(hits_, [&](Side of, Walk hit) -> RowId { return row_of(of, side, hit).row; });
    if (gives_every_pair() && ledger_.observer() == nullptr) {
      KeyedSide& own = sides_[side];
      KeyedSide& held = sides_[other(side)];
      own.matched +=
          match_all(side, hits_, [rows = own.rows.data()](Walk hit) -> auto& { return rows[hit.own]; });
      held.matched += match_all(other(side), hits_, [rows = held.rows.data()](Walk hit) -> auto& {
        return rows[hit.held.position()];
      });
      emitter_.flush_if_full();
    } else {
      for (const Walk hit : hits_) settle({&row_of(left, side, hit), &row_of(right, side, hit)});
    }
    hits_.clear();
  }

  void settle(std::array<KeyedRow*, 2> pair) {
    emitter_.pair(pair[left]->row, pair[right]->row, pair[left]->is_matched == 0);
    for (const Side side : both_sides) {
      const bool is_first = pair[side]->match();
      ledger_.count_match(side, pair[side]->row, pair[other(side)]->row, is_first);
      sides_[side].matched += is_first ? 1 : 0;
    }
  }

  /// Releases the rows from `first` on, of which so many have matched.
  void release(Side side, std::size_t first, std::size_t matched) {
    KeyedSide& own = sides_[side];
    if (!rules_.type.unmatched[side] && ledger_.observer() == nullptr) {
      ledger_[side].unmatched += own.rows.size() - first - matched;
    } else {
      for (const KeyedRow& held : std::span(own.rows).subspan(first)) {
        if (held.is_matched == 0) settle_unmatched(side, held.row, Reason::no_partner);
      }
    }
    own.rows.resize(first);
    own.matched -= matched;
  }

  const KeyIndex::Chains chains_;
  std::array<KeyedSide, 2> sides_;
  Buffer<Walk> hits_;
};

}  // namespace

std::unique_ptr<Kernel> make_keyed_kernel(const Setup& setup) { return std::make_unique<KeyedKernel>(setup); }

}  // namespace tenon::join
