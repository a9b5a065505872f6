#include "join/row_ring.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"

namespace tenon::join {
namespace {

constexpr std::size_t most_rows = std::size_t{1} << 30;
constexpr RingPosition last_position = RingPosition{3} << 30;

}  // namespace

// A stretch is two to four times the reach: a probe then seldom needs two, and meets few rows out of range.
RowRing::RowRing(std::uint64_t reach, std::size_t marked_windows)
    : stretch_bits_(reach == 0 ? 0 : std::min(static_cast<int>(std::bit_width(reach)) + 1, 63)),
      mark_words_((marked_windows + 63) / 64) {
  resize(std::size_t{2} * page_rows);
}

void RowRing::resize(std::size_t capacity) {
  if (capacity > most_rows)
    throw Error("one side of a join would hold more than 500 million rows in one shard");
  entries_.resize(capacity);
  marks_.resize(capacity * mark_words_);
  page_due_.resize(capacity / page_rows, end_of_time);
}

void RowRing::reserve(std::size_t rows) {
  // The head and the tail never share a page.
  const bool is_full = size() + rows + page_rows > entries_.size();
  if (head_ + rows >= last_position || (is_full && !can_grow_in_place())) {
    repack(rows);
  } else if (is_full) {
    resize(std::bit_ceil(head_ + rows + page_rows));
  }
  for (Position position = head_; has_marks() && position < head_ + rows; ++position) {
    std::fill_n(marks(position), mark_words_, 0);
  }
}

// It must never have wrapped, and be worth keeping as it is.
bool RowRing::can_grow_in_place() const {
  const auto empty_pages = static_cast<std::size_t>(std::ranges::count(page_due_, end_of_time));
  return head_ <= entries_.size() &&
         (page_due_.size() - empty_pages) * page_rows * 8 >= std::size_t{head_} * 7;
}

// Also closes the gaps, so that one row far in the future does not hold the tail for good.
void RowRing::repack(std::size_t more_rows) {
  std::size_t held = 0;
  for_each([&held](Position /*position*/, const Entry& /*entry*/) { ++held; });
  RowRing packed(0, mark_words_ * 64);
  packed.stretch_bits_ = stretch_bits_;
  packed.resize(std::bit_ceil(held + (held / 4) + more_rows + (std::size_t{2} * page_rows)));
  Position end = packed.head_;
  for_each([&](Position position, const Entry& entry) {
    std::copy_n(marks(position), mark_words_, packed.marks(end));
    packed.entries_[end++] = entry;
  });
  packed.keep(end);
  *this = std::move(packed);
}

RingPosition RowRing::close_gaps(Position end) {
  const Entries all = entries();
  Position kept = head_;
  for (Position position = head_; position < end; ++position) {
    if (kept != position) {
      all[kept] = all[position];
      if (has_marks()) std::copy_n(marks(position), mark_words_, marks(kept));
    }
    kept += all[position].has(Entry::released) ? 0 : 1;
  }
  return kept;
}

void RowRing::keep(Position end) {
  const Entries all = entries();
  Extent ends = ends_;
  for (Position begin = head_; begin < end;) {
    const Position page_end = std::min(end, (begin | (page_rows - 1)) + 1);
    std::int64_t due = begin % page_rows == 0 ? end_of_time : page_due(begin);
    for (Position position = begin; position < page_end; ++position) {
      const Extent extent = all[position].extent();
      due = std::min(due, extent.first);
      ends = {std::min(ends.first, extent.last), std::max(ends.last, extent.last)};
    }
    page_due(begin) = due;
    begin = page_end;
  }
  ends_ = ends;
  head_ = end;
}

auto RowRing::chains(ParallelFor parallel_for) -> Chains {
  const std::size_t least_heads = size() + (size() / 2) + 1;
  const bool starts_afresh = heads_.size() < least_heads;
  if (starts_afresh) heads_ = Buffer<Position>(std::bit_ceil(least_heads + page_rows));
  const Chains chains{heads_.data(), seed_, 64 - std::countr_zero(heads_.size()), stretch_bits_};
  const Position first = starts_afresh ? tail_ : std::max(linked_, tail_);
  const std::size_t parts = head_ - first >= limits::rows_indexed_in_halves ? 2 : 1;
  const auto link_part = [&](std::size_t part) {
    const std::span own = std::span(heads_).subspan(part * heads_.size() / parts, heads_.size() / parts);
    if (starts_afresh) std::ranges::fill(own, 0);
    link(chains, first, own);
  };
  parts == 1 ? link_part(0) : parallel_for(parts, link_part);
  linked_ = head_;
  return chains;
}

// Links the rows whose chains start at these heads, and writes to no other row.
void RowRing::link(Chains chains, Position first, std::span<Position> own_heads) {
  struct Link {
    Position row;
    std::uint32_t slot;
  };
  const Entries all = entries();
  const auto first_slot = static_cast<std::uint32_t>(own_heads.data() - chains.heads);
  std::array<Link, 512> links;
  for (Position begin = first; begin < head_; begin += links.size()) {
    const Position end = std::min<Position>(head_, begin + links.size());
    std::size_t count = 0;
    for (Position row = begin; row < end; ++row) {
      const std::uint32_t slot =
          chains.slot(chains.hash(all[row].key), chains.stretch(all[row].last)) - first_slot;
      const auto is_own = static_cast<std::uint32_t>(slot < own_heads.size());
      __builtin_prefetch(own_heads.data() + (slot * is_own));
      links[count] = {row, slot};
      count += is_own;
    }
    for (const Link link : std::span(links).first(count))
      all[link.row].next = std::exchange(own_heads[link.slot], link.row);
  }
}

RowId RowRing::oldest_row() const {
  for (Position position = tail_; position < head_; ++position) {
    if (const Entry& entry = entries_[index(position)]; !entry.has(Entry::released)) return entry.row;
  }
  return no_row;
}

std::size_t RowRing::allocated_bytes() const {
  // Pages that the head has not reached yet are not resident.
  const std::size_t touched = std::min<std::size_t>(head_, entries_.size());
  return (touched * (sizeof(Entry) + (mark_words_ * sizeof(std::uint64_t)))) + page_due_.allocated_bytes() +
         heads_.allocated_bytes();
}

}  // namespace tenon::join
