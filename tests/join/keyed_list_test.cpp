#include "join/keyed_list.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <tuple>
#include <vector>

namespace tenon::join {
namespace {

using Held = std::tuple<Key, RowId, bool>;

constexpr RowId greatest_row = ~RowId{0} >> 1;

void add(KeyedList& rows, Key key, RowId row, bool is_matched = false) {
  rows.append(std::array{key}, std::array{row}, std::array{static_cast<std::uint8_t>(is_matched)});
}

std::vector<Held> all_of(KeyedList& rows) {
  const KeyedList::View view = rows.view();
  std::vector<Held> all(view.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = {view.key(i), view[i].row, view[i].is_matched()};
  return all;
}

// The key and each half of the id grow by turns, so every width meets many others.
TEST(KeyedList, KeepEveryRowWhileKeysAndIdsGrow) {
  std::mt19937_64 dice(1);
  const auto draw = [&dice](int bits) { return bits == 0 ? 0 : dice() >> (64 - bits); };
  for (int trial = 0; trial < 50; ++trial) {
    KeyedList rows;
    std::vector<Held> expected;
    constexpr std::array most_bits = {64, 31, 32};
    for (std::array<int, 3> bits{}; bits != most_bits;) {
      const std::size_t grown = dice() % bits.size();
      bits[grown] = std::min(bits[grown] + 1 + static_cast<int>(dice() % 3), most_bits[grown]);
      const auto draw_row = [&] { return (draw(bits[1]) << 32) | draw(bits[2]); };
      if (!expected.empty()) {
        const std::size_t renamed = dice() % expected.size();
        rows.rename(renamed, std::get<1>(expected[renamed]) = draw_row());
        const std::size_t matched = dice() % expected.size();
        ASSERT_NE(rows.view()[matched].match(), std::exchange(std::get<2>(expected[matched]), true));
      }
      const auto [key, row, is_matched] = expected.emplace_back(draw(bits[0]), draw_row(), dice() % 4 == 0);
      add(rows, key, row, is_matched);
      ASSERT_EQ(all_of(rows), expected);
    }
  }
}

TEST(KeyedList, HoldTheLeastAndTheGreatestValues) {
  KeyedList rows;
  add(rows, 0, 1);
  add(rows, ~Key{0}, greatest_row);
  add(rows, 0, greatest_row, true);
  EXPECT_EQ(all_of(rows),
            (std::vector<Held>{{0, 1, false}, {~Key{0}, greatest_row, false}, {0, greatest_row, true}}));
}

TEST(KeyedList, AreWidenedForTheGreatestOfManyThatComeAtOnce) {
  KeyedList rows;
  rows.append({}, {}, {});
  rows.append(std::array<Key, 3>{1, Key{1} << 40, 2}, std::array<RowId, 3>{RowId{1} << 62, 3, RowId{1} << 31},
              std::array<std::uint8_t, 3>{0, 1, 0});
  EXPECT_EQ(
      all_of(rows),
      (std::vector<Held>{{1, RowId{1} << 62, false}, {Key{1} << 40, 3, true}, {2, RowId{1} << 31, false}}));
}

TEST(KeyedList, TakeOnlyTheBytesThatTheGreatestKeyAndIdNeed) {
  KeyedList rows;
  const auto bytes_per_row_after = [&rows](Key key, RowId row) {
    add(rows, key, row);
    return rows.used_bytes() / rows.size();
  };
  EXPECT_EQ(bytes_per_row_after(255, 1), 6);
  EXPECT_EQ(bytes_per_row_after(256, 1), 7);
  EXPECT_EQ(bytes_per_row_after(4'000'000'000, (RowId{500'000} << 32) | 1'000'000), 9);
  EXPECT_EQ(bytes_per_row_after(1, RowId{600'000} << 32), 10);
  EXPECT_EQ(bytes_per_row_after(~Key{0}, greatest_row), 16);
}

}  // namespace
}  // namespace tenon::join
