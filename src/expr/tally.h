#pragma once

#include <bit>
#include <vector>

#include "expr/accumulators.h"
#include "expr/cells.h"

namespace tenon::expr {

/// How often each value occurs. Most are tiny, so an empty one owns no memory and a small one has no index.
template <class Cells>
class Tally {
 public:
  using Cell = typename Cells::Cell;
  using View = typename Cells::View;

  /// The values that occur.
  std::size_t size() const { return size_; }

  /// `count` may be negative, to take back what was added.
  void add(View value, std::int64_t count) {
    Item& item = find_or_add(value);
    size_ -= item.count == 0 ? 0 : 1;
    item.count += count;
    size_ += item.count == 0 ? 0 : 1;
    if (items_.size() > (2 * size_) + most_unindexed) rebuild();
  }

  /// Calls `visit(cell, count)`, in no fixed order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Item& item : items_) {
      if (item.count != 0) visit(item.cell, item.count);
    }
  }

  std::size_t heap_bytes() const {
    return (items_.capacity() * sizeof(Item)) + (index_.capacity() * sizeof(std::uint32_t)) + cell_bytes_;
  }
  void clear() {
    items_.clear();
    index_.clear();
    size_ = 0;
    cell_bytes_ = 0;
  }

  void save(ByteWriter& out) const {
    out.count(size_);
    for_each([&out](const Cell& cell, std::int64_t count) {
      save_cell(cell, out);
      out.put(count);
    });
  }
  void load(ByteReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const auto cell = load_cell<Cell>(in);
      const auto count = in.get<std::int64_t>();
      require_saved_count(count);
      add(cell, count);
    }
  }

 private:
  /// One whose count has fallen to 0 stays until the next rebuild.
  struct Item {
    Cell cell;
    std::int64_t count;
  };

  static constexpr std::size_t most_unindexed = 8;

  Item& find_or_add(View value) {
    if (items_.size() >= std::max(most_unindexed, index_.size() / 2)) rebuild();
    if (index_.empty()) {
      for (Item& item : items_) {
        if (item.cell == value) return item;
      }
    } else {
      std::uint32_t& number = place_of(value);
      if (number != 0) return items_[number - 1];
      number = static_cast<std::uint32_t>(items_.size() + 1);
    }
    items_.push_back({Cell(value), 0});
    cell_bytes_ += heap_bytes_of(items_.back().cell);
    return items_.back();
  }

  std::uint32_t& place_of(View value) {
    static const std::uint64_t seed = random_seed();
    std::size_t at = hash_of(value, seed) >> (64 - std::countr_zero(index_.size()));
    while (index_[at] != 0 && items_[index_[at] - 1].cell != value) at = (at + 1) & (index_.size() - 1);
    return index_[at];
  }

  void rebuild() {
    std::erase_if(items_, [](const Item& item) { return item.count == 0; });
    index_.assign(std::bit_ceil(3 * (items_.size() + most_unindexed)), 0);
    cell_bytes_ = 0;
    for (std::uint32_t i = 0; i < items_.size(); ++i) {
      place_of(items_[i].cell) = i + 1;
      cell_bytes_ += heap_bytes_of(items_[i].cell);
    }
  }

  std::vector<Item> items_;
  /// By hash: an item's position plus one, or 0.
  std::vector<std::uint32_t> index_;
  std::size_t size_ = 0;
  std::size_t cell_bytes_ = 0;
};

}  // namespace tenon::expr
