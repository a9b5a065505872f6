#include "join/key_index.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>

#include "base/limits.h"

namespace tenon::join {
namespace {

/// Of a bucket's slots, on average: how many a new table has in use, and at how many it is replaced.
constexpr std::size_t first_rows_per_bucket = 9;
constexpr std::size_t most_rows_per_bucket = 10;
constexpr std::size_t added_tile_rows = 2048;
/// How many keys ahead a loop asks for memory. Its work on those between hides the wait.
constexpr std::size_t lead = 64;

}  // namespace

inline std::uint32_t KeyIndex::Bucket::slots_with(Tag tag, std::uint32_t among) const {
#ifdef __SSE2__
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(this));
  const auto equal = static_cast<std::uint32_t>(
      _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi32(static_cast<int>(tag)))));
#else
  std::uint32_t equal = 0;
  for (std::size_t slot = 0; slot < bucket_slots; ++slot)
    equal |= (tags[slot] == tag % 256 ? 1U : 0U) << slot;
#endif
  return equal & among;
}

inline void KeyIndex::Bucket::add(Tag tag, Position position) {
  const std::size_t slot = used++;
  links[slot] = Link(position, false);
  tags[slot] = static_cast<std::uint8_t>(tag);
}

inline auto KeyIndex::Table::start(Key key, Position position) const -> Search {
  const std::uint64_t hash = mix(key ^ seed);
  const Tag tag = std::max<Tag>((hash >> 24) % 256, 1);
  return {position, static_cast<std::uint32_t>(((hash >> 32) * size) >> 32), tag * 0x01010101, all_slots};
}

inline std::uint32_t KeyIndex::Table::after(std::uint32_t bucket) const {
  const std::uint32_t next = bucket + 1;
  return next == part_size || next == size ? next - part_size : next;
}

auto KeyIndex::table() -> Table {
  return {buckets_.data(), static_cast<std::uint32_t>(buckets_.size()),
          static_cast<std::uint32_t>(buckets_.size() / parts_), seed_};
}

void KeyIndex::extend(Rows rows, ParallelFor parallel_for) {
  assert(rows.size() <= most_rows);
  if (rows.size() == indexed_) return;
  const bool starts_afresh = rows.size() > buckets_.size() * most_rows_per_bucket;
  if (starts_afresh) {
    parts_ = rows.size() >= limits::rows_indexed_in_halves ? 2 : 1;
    const std::size_t size = std::max((rows.size() / first_rows_per_bucket) + 1, 2 * buckets_.size());
    buckets_ = {};
    buckets_.resize(rounded_up(size, parts_));
    indexed_ = 0;
  }
  older_.resize(rows.size());
  std::array<bool, 2> has_chained{};
  const auto add_to = [&](std::size_t part, std::size_t parts) {
    const std::span own =
        std::span(buckets_).subspan(part * buckets_.size() / parts, buckets_.size() / parts);
    if (starts_afresh) std::ranges::fill(own, Bucket{});
    has_chained[part] = add_rows(rows, own);
  };
  if (rows.size() - indexed_ >= limits::rows_indexed_in_halves && parts_ == 2) {
    parallel_for(parts_, [&](std::size_t part) { add_to(part, parts_); });
  } else {
    add_to(0, 1);
  }
  has_chains_ |= has_chained[0] || has_chained[1];
  indexed_ = rows.size();
}

bool KeyIndex::add_rows(Rows rows, std::span<const Bucket> own) {
  const Table all = table();
  const auto first_bucket = static_cast<std::uint32_t>(own.data() - all.buckets);
  std::array<Search, added_tile_rows> tile;
  bool has_chained = false;
  for (std::size_t first = indexed_; first < rows.size(); first += tile.size()) {
    const std::size_t end = std::min(rows.size(), first + tile.size());
    std::size_t count = 0;
    for (std::size_t row = first; row < end; ++row) {
      const Search search = all.start(rows.key(row), static_cast<Position>(row));
      tile[count] = search;
      count += search.bucket - first_bucket < own.size() ? 1 : 0;
    }
    const std::span left_over = add_plainly_new(std::span(tile).first(count), rows, end);
    for (const Search& search : left_over) {
      Bucket& bucket = all.buckets[search.bucket];
      const std::uint32_t slots = bucket.slots_with(search.tag, search.untried);
      const std::array<const void*, 2> wanted = {&bucket + 1,
                                                 rows.start(bucket.first_link(slots).position())};
      __builtin_prefetch(wanted[slots != 0 ? 1 : 0]);
    }
    for (const Search& search : left_over) has_chained |= add(all, rows, search);
  }
  return has_chained;
}

// With no branch, adds each key whose bucket has room and lacks its tag. Returns the others. Once it has left
// one row of a key it leaves the rest, so they stay in order.
auto KeyIndex::add_plainly_new(std::span<Search> searches, Rows rows, std::size_t next_row)
    -> std::span<Search> {
  Bucket* const buckets = buckets_.data();
  Bucket nowhere{};
  std::size_t left = 0;
  for (std::size_t i = 0; i < std::min(lead, searches.size()); ++i)
    __builtin_prefetch(buckets + searches[i].bucket);
  for (std::size_t i = 0; i < searches.size(); ++i) {
    if (const std::size_t row = next_row + (2 * i); row < rows.size()) __builtin_prefetch(rows.start(row));
    if (i + lead < searches.size()) __builtin_prefetch(buckets + searches[i + lead].bucket);
    const Search search = searches[i];
    Bucket& home = buckets[search.bucket];
    const std::size_t fits = static_cast<std::size_t>(home.slots_with(search.tag, search.untried) == 0) &
                             static_cast<std::size_t>(!home.is_full());
    nowhere.used = 0;
    std::array{&nowhere, &home}[fits]->add(search.tag, search.position);
    searches[left] = search;
    left += 1 - fits;
  }
  return searches.first(left);
}

// No key is ever removed, so it is in the first bucket that was not full when it came.
inline bool KeyIndex::add(Table all, const Rows& rows, Search search) {
  for (;; search.bucket = all.after(search.bucket)) {
    Bucket& bucket = all.buckets[search.bucket];
    for (std::uint32_t slots = bucket.slots_with(search.tag, search.untried); slots != 0;
         slots &= slots - 1) {
      Link& newest = bucket.first_link(slots);
      if (rows.key(newest.position()) != rows.key(search.position)) continue;
      older_[search.position] = std::exchange(newest, Link(search.position, true));
      return true;
    }
    if (!bucket.is_full()) [[likely]] {
      bucket.add(search.tag, search.position);
      return false;
    }
    bucket.passed |= Bucket::class_of(search.tag);
  }
}

// All searches take one step in each round, so that their cache misses overlap and nothing branches.
void KeyIndex::find(Rows rows, std::span<const Key> askers, Link* newest) {
  assert(rows.size() > 0 && rows.size() == indexed_);
  const Table all = table();
  searches_.resize(askers.size());
  Search* out = searches_.data();
  for (Position i = 0; i < askers.size(); ++i) *out++ = all.start(askers[i], i);
  for (std::size_t count = askers.size(); count > 0;)
    count = move_on(try_slots(rows, askers.data(), count, newest));
}

// Each search tries the next slot of its bucket that has its tag. Those that fail are kept, and counted.
std::size_t KeyIndex::try_slots(Rows rows, const Key* askers, std::size_t count, Link* newest) {
  Bucket* const buckets = buckets_.data();
  Search* const searches = searches_.data();
  const std::size_t cuts_chains = chains_ == Chains::once_only ? 1 : 0;
  Link none{};
  std::array<Link*, 2 * lead> tried;
  std::size_t failed = 0;
  for (std::size_t i = 0; i < count + (2 * lead); ++i) {
    if (i < count) __builtin_prefetch(buckets + searches[i].bucket);
    if (const std::size_t at = i - lead; at < count) {
      Bucket& bucket = buckets[searches[at].bucket];
      const std::uint32_t slots = bucket.slots_with(searches[at].tag, searches[at].untried);
      const std::array<Link*, 2> links = {&none, &bucket.first_link(slots)};
      Link* const link = tried[at % tried.size()] = links[slots != 0 ? 1 : 0];
      rows.prefetch(link->position());
    }
    if (const std::size_t at = i - (2 * lead); at < count) {
      const Search search = searches[at];
      Link* const link = tried[at % tried.size()];
      const std::size_t is_found =
          static_cast<std::size_t>(rows.key(link->position()) == askers[search.position]) &
          static_cast<std::size_t>(link != &none);
      newest[search.position] = *link;
      if ((cuts_chains & is_found) != 0) *link = Link(link->position(), false);
      searches[failed] = search;
      failed += 1 - is_found;
    }
  }
  for (std::size_t i = 0; i < failed; ++i) newest[searches[i].position] = Link{};
  return failed;
}

// Moves each search to its next slot or bucket, and drops those that have none. Returns how many go on.
std::size_t KeyIndex::move_on(std::size_t count) {
  const Table all = table();
  Search* const searches = searches_.data();
  std::size_t going_on = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Search search = searches[i];
    const Bucket& bucket = all.buckets[search.bucket];
    const std::uint32_t slots = bucket.slots_with(search.tag, search.untried);
    const std::uint32_t others = slots & (slots - 1);
    const std::array buckets = {all.after(search.bucket), search.bucket};
    const std::array untried = {all_slots, others};
    const std::size_t stays = others != 0 ? 1 : 0;
    searches[going_on] = {search.position, buckets[stays], search.tag, untried[stays]};
    going_on += stays | static_cast<std::size_t>((bucket.passed & Bucket::class_of(search.tag)) != 0);
  }
  return going_on;
}

std::size_t KeyIndex::allocated_bytes() const {
  return buckets_.allocated_bytes() + (has_chains_ ? older_.size() * sizeof(Link) : 0);
}

}  // namespace tenon::join
