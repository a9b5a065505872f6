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
using Row = KeyedList::Row;

/// The new rows that look for their partners together: enough to share the waits for memory.
constexpr std::size_t asking_rows = 2048;

/// New rows that can match, while they look for their partners.
struct Askers {
  std::size_t size() const { return keys.size(); }
  Row operator[](std::size_t i) const { return {rows[i], &matched[i]}; }

  std::span<const Key> keys;
  std::span<const RowId> rows;
  std::span<std::uint8_t> matched;
};

/// An asker, and a held row of its key.
struct Walk {
  Position own;
  Link held;
};

struct KeyedSide {
  explicit KeyedSide(KeyIndex::Chains chains) : index(chains) {}

  KeyedList rows;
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
    for (std::size_t done = 0; done < rows.size; done += asking_rows) {
      const Askers askers = admit(side, rows.part(done, std::min(asking_rows, rows.size - done)));
      const std::size_t matched = sides_[other(side)].rows.empty() ? 0 : probe(side, askers);
      if (cutoff(side) == end_of_time) {
        release(side, askers, matched);
      } else {
        hold(side, askers, matched);
      }
    }
  }

  void advance(const std::array<InputState, 2>& inputs) override {
    frontier_.advance(inputs);
    for (const Side side : both_sides) {
      if (cutoff(side) == swept_until_[side]) continue;
      release(side, sides_[side].rows.view(), sides_[side].matched);
      sides_[side] = KeyedSide(chains_);
      swept_until_[side] = cutoff(side);
    }
  }

  std::size_t allocated_bytes() const override {
    std::size_t bytes = 0;
    for (const KeyedSide& side : sides_) bytes += side.rows.used_bytes() + side.index.allocated_bytes();
    return bytes;
  }

  void visit_part(std::size_t /*part*/, Side side, FunctionRef<void(RowId&)> visit) override {
    KeyedList& rows = sides_[side].rows;
    for (std::size_t position = 0; position < rows.size(); ++position) {
      // A new name may widen the list, so no view is kept.
      const RowId held = rows.view()[position].row;
      RowId row = held;
      visit(row);
      if (row != held) rows.rename(position, row);
    }
  }

  std::optional<RowId> oldest_row(std::size_t /*part*/, Side side) override {
    return sides_[side].rows.empty() ? no_row : sides_[side].rows.view()[0].row;
  }

  void visit_records(FunctionRef<void(const Record&)> visit) override {
    for (const Side side : both_sides) {
      const KeyedList::View rows = sides_[side].rows.view();
      for (std::size_t position = 0; position < rows.size(); ++position) {
        const Row held = rows[position];
        const std::uint8_t flags = held.is_matched() ? Record::matched | Record::counted : 0;
        visit({.side = side, .flags = flags, .key = rows.key(position), .row = held.row});
      }
    }
  }

 private:
  void restore(std::span<const Record> records) override {
    for (const Record& record : records) {
      std::uint8_t matches = (record.flags & Record::matched) != 0 ? 1 : 0;
      const Askers row{.keys = {&record.key, 1}, .rows = {&record.row, 1}, .matched = {&matches, 1}};
      hold(record.side, row, matches);
    }
  }

  /// Turns away the rows that can match nothing, and gives the others.
  Askers admit(Side side, const Arrivals& rows) {
    Askers askers{{rows.keys, rows.size}, {rows.rows, rows.size}};
    if (rows.flags != nullptr) {
      admitted_keys_.clear();
      admitted_rows_.clear();
      for (std::size_t i = 0; i < rows.size; ++i) {
        if (rows.flags[i] != 0) [[unlikely]] {
          turn_away(side, rows.rows[i], rows.flags[i], {0, 0});
          continue;
        }
        admitted_keys_.push_back(rows.keys[i]);
        admitted_rows_.push_back(rows.rows[i]);
      }
      askers = {admitted_keys_, admitted_rows_};
    }
    askers_matched_.clear();
    askers_matched_.resize(askers.size(), 0);
    askers.matched = askers_matched_;
    return askers;
  }

  /// Of the askers, so many have matched.
  void hold(Side side, const Askers& askers, std::size_t matched) {
    KeyedSide& own = sides_[side];
    if (own.rows.size() + askers.size() > KeyIndex::most_rows)
      throw Error("one side of a join would hold more than a billion rows in one shard");
    own.rows.append(askers.keys, askers.rows, askers.matched);
    own.matched += matched;
  }

  /// Returns how many of the askers have matched. All the walks take one step in each round, so that their
  /// cache misses overlap.
  std::size_t probe(Side side, const Askers& askers) {
    KeyedSide& held = sides_[other(side)];
    const KeyedList::View rows = held.rows.view();
    held.index.extend(rows, parallel_for());
    std::array<Link, asking_rows> newest;
    held.index.find(rows, askers.keys, newest.data());

    std::array<Walk, asking_rows> walks;
    std::size_t count = 0;
    for (std::size_t i = 0; i < askers.size(); ++i) {
      walks[count] = {static_cast<Position>(i), newest[i]};
      count += newest[i] ? 1 : 0;
    }
    std::size_t matched = 0;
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
        rows.prefetch(walk.held.position());
      }
      if (hits_.size() >= asking_rows || count == 0) matched += settle_hits(side, askers);
    }
    return matched;
  }

  /// Returns how many of the askers had not matched before.
  std::size_t settle_hits(Side side, const Askers& askers) {
    const auto own_row = [askers](Walk hit) { return askers[hit.own]; };
    const auto held_row = [rows = sides_[other(side)].rows.view()](Walk hit) {
      return rows[hit.held.position()];
    };
    const auto row_of = [&](Side of, Walk hit) { return of == side ? own_row(hit) : held_row(hit); };
    if (has_condition_) drop_refused(hits_, [&](Side of, Walk hit) { return row_of(of, hit).row; });
    std::array<std::size_t, 2> first_matches{};
    if (gives_every_pair() && ledger_.observer() == nullptr) {
      first_matches[side] = match_all(side, hits_, own_row);
      first_matches[other(side)] = match_all(other(side), hits_, held_row);
      emitter_.flush_if_full();
    } else {
      for (const Walk hit : hits_) settle({row_of(left, hit), row_of(right, hit)}, first_matches);
    }
    hits_.clear();
    sides_[other(side)].matched += first_matches[other(side)];
    return first_matches[side];
  }

  void settle(std::array<Row, 2> pair, std::array<std::size_t, 2>& first_matches) {
    emitter_.pair(pair[left].row, pair[right].row, !pair[left].is_matched());
    for (const Side side : both_sides) {
      const bool is_first = pair[side].match();
      ledger_.count_match(side, pair[side].row, pair[other(side)].row, is_first);
      first_matches[side] += is_first ? 1 : 0;
    }
  }

  /// Of these askers or held rows, so many have matched.
  template <class Rows>
  void release(Side side, const Rows& rows, std::size_t matched) {
    if (!rules_.type.unmatched[side] && ledger_.observer() == nullptr) {
      ledger_[side].unmatched += rows.size() - matched;
      return;
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (const Row row = rows[i]; !row.is_matched()) settle_unmatched(side, row.row, Reason::no_partner);
    }
  }

  const KeyIndex::Chains chains_;
  std::array<KeyedSide, 2> sides_;
  Buffer<Key> admitted_keys_;
  Buffer<RowId> admitted_rows_;
  Buffer<std::uint8_t> askers_matched_;
  Buffer<Walk> hits_;
};

}  // namespace

std::unique_ptr<Kernel> make_keyed_kernel(const Setup& setup) { return std::make_unique<KeyedKernel>(setup); }

}  // namespace tenon::join
