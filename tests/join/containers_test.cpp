#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/slabs.h"
#include "join/fifo.h"
#include "join/key_shards.h"
#include "join/key_table.h"
#include "join/time_sorter.h"
#include "join/windows.h"

namespace tenon::join {
namespace {

Key key_with_hash(std::uint64_t hash) {
  const std::uint64_t word = hash * 0xCFEE444D8B59A89B;
  const Key key = (word ^ (word >> 32)) * 0xF1DE83E19937733D;
  EXPECT_EQ(mix(key), hash);
  return key;
}

TEST(KeyShards, FindsTheKeysOfEachShardUpToBothEnds) {
  Buffer<std::uint32_t> found;
  for (std::size_t count = 1; count <= KeyShards::most_shards; ++count) {
    std::vector<Key> keys;
    for (std::uint64_t border = 0; border < count; ++border) {
      const std::uint64_t top = (border << 32) / count;
      for (const std::uint64_t hash : {top << 32, (top + 1) << 32})
        keys.insert(keys.end(), {key_with_hash(hash), key_with_hash(hash - 1)});
    }
    const KeyShards shards(keys, count);
    for (std::size_t index = 0; index < count; ++index) {
      std::vector<std::uint32_t> expected;
      for (std::uint32_t i = 0; i < keys.size(); ++i) {
        if (shard_of(keys[i], count) == index) expected.push_back(i);
      }
      shards.find(index, found);
      EXPECT_EQ(std::vector(found.begin(), found.end()), expected) << index << " of " << count;
    }
  }
}

TEST(KeyTable, AgreesWithAMapThroughInsertionsAndErasures) {
  std::mt19937 dice(1);
  KeyTable<int> table;
  std::map<Key, int> expected;
  for (int i = 0; i < 50'000; ++i) {
    const Key key = dice() % 600;  // 0, which marks an empty slot, is among them.
    if (dice() % 3 == 0) {
      table.erase(key);
      expected.erase(key);
    } else {
      const auto [value, is_new] = table.insert(key);
      ASSERT_EQ(is_new, !expected.contains(key));
      ASSERT_EQ(*value, expected[key]);
      *value = expected[key] = i;
    }
    ASSERT_EQ(table.find(key) != nullptr, expected.contains(key));
  }
  std::map<Key, int> found;
  table.for_each([&](Key key, int value) { found[key] = value; });
  EXPECT_EQ(found, expected);
  EXPECT_EQ(table.size(), expected.size());
}

// Each table has another seed, so some have a run of keys that wraps round their end.
TEST(KeyTable, KeepsEveryKeyAsItGrows) {
  for (const auto& [tables, keys] : {std::pair<int, Key>{2000, 70}, {20, 3000}, {1, 300'000}}) {
    for (int round = 0; round < tables; ++round) {
      KeyTable<Key> table;
      for (Key key = 0; key < keys; ++key) *table.insert(key).first = ~key;
      Key found = 0;
      for (Key key = 0; key < keys; ++key) {
        if (const Key* value = table.find(key); value != nullptr && *value == ~key) ++found;
      }
      ASSERT_EQ(found, keys);
      Key visited = 0;
      table.for_each([&visited](Key /*key*/, Key /*value*/) { ++visited; });
      ASSERT_EQ(visited, keys);
    }
  }
}

TEST(KeyTable, FindsAFewKeysAtOnceAsItFindsEach) {
  struct Row {
    Key key;
  };
  KeyTable<int> table;
  std::vector<Row> rows;
  for (Key key = 0; key < std::tuple_size_v<KeyTable<int>::FewValues>; ++key) rows.push_back({key});
  for (const Key step : {7, 3, 1}) {
    for (Key key = step - 1; key < rows.size(); key += step) table.insert(key);
    KeyTable<int>::FewValues values{};
    table.find_likely<Row>(rows, &Row::key, values);
    for (const Row& row : rows) ASSERT_EQ(values[row.key], table.find(row.key)) << row.key;
  }
}

/// Each item is its position.
class Queue : public testing::Test {
 protected:
  void push(std::size_t count) {
    fifo_.extend(count);
    for (std::uint64_t position = fifo_.end() - count; position < fifo_.end(); ++position)
      fifo_[position] = position;
  }

  bool is_whole() {
    for (std::uint64_t position = fifo_.first(); position < fifo_.end(); ++position) {
      if (fifo_[position] != position) return false;
    }
    return true;
  }

  Fifo<std::uint64_t> fifo_;
};

TEST_F(Queue, KeepsItsItemsAsItGoesRoundGrowsAndShrinks) {
  std::mt19937 dice(4);
  for (int round = 0; round < 500; ++round) {
    push(dice() % 3000);
    const std::size_t bytes = fifo_.allocated_bytes();
    const bool drains = round % 7 == 6;
    fifo_.pop_before(fifo_.end() - std::min<std::size_t>(fifo_.size(), dice() % (drains ? 1200 : 9000)));
    ASSERT_TRUE(is_whole()) << round;
    ASSERT_LE(fifo_.allocated_bytes(), std::min(bytes, 4 * (fifo_.size() + 256) * sizeof(std::uint64_t)));
  }
}

TEST_F(Queue, ShrinksWhereItStands) {
  push(4'000'000);
  const std::uint64_t* const start = fifo_.view().items;
  fifo_.pop_before(3'500'000);
  EXPECT_LT(fifo_.allocated_bytes(), 9'000'000);
  EXPECT_EQ(fifo_.view().items == start, uses_slabs);
  EXPECT_TRUE(is_whole());
}

struct Item {
  Time time;
  int number;
};

TEST(TimeSorter, GivesWhatIsBeforeEachLimitInStableOrder) {
  std::mt19937_64 dice(2);
  for (const Time spread : {Time{3}, Time{5000}, Time{1} << 40, Time{1} << 55}) {
    TimeSorter<Item> sorter;
    std::multimap<Time, int> expected;
    Time now = -20 * spread;
    int number = 0;
    for (int step = 0; step < 60; ++step) {
      for (std::uint64_t i = dice() % 400; i > 0; --i) {
        const Time time = now - spread + static_cast<Time>(dice() % static_cast<std::uint64_t>(6 * spread));
        sorter.add({time, ++number});
        expected.emplace(time, number);
      }
      now += static_cast<Time>(dice() % 3) * spread / 2;
      const Time limit = step % 20 == 19 ? end_of_time : now - (step % 7 == 0 ? spread : 0);
      for (const Item& item : sorter.take_before(limit)) {
        ASSERT_LT(item.time, limit);
        ASSERT_EQ(item.number, expected.begin()->second);
        expected.erase(expected.begin());
      }
      ASSERT_TRUE(expected.empty() || expected.begin()->first >= limit);
      ASSERT_EQ(sorter.size(), expected.size());
    }
  }
}

// The times start just before several bytes turn over, so most of them share one page.
TEST(TimeSorter, SpreadsACrowdedPageInOrderAndGivesItInSmallParts) {
  constexpr int count = 200'000;
  constexpr Time turn = Time{1} << 24;
  for (const Time first_limit : {turn - 5, turn, turn + 1, turn + 700, turn + 5000, end_of_time}) {
    std::mt19937 dice(5);
    TimeSorter<Item> sorter;
    sorter.add({0, 0});
    ASSERT_EQ(sorter.take_before(turn - 300).size(), 1U);
    std::vector<std::pair<Time, int>> expected;
    for (int number = 0; number < count; ++number) {
      const Item item{turn - 200 + static_cast<Time>(dice() % 5000), number};
      sorter.add(item);
      expected.emplace_back(item.time, number);
    }
    std::ranges::sort(expected);

    std::vector<std::pair<Time, int>> listed;
    sorter.for_each([&](const Item& item) { listed.emplace_back(item.time, item.number); });
    std::ranges::stable_sort(listed, {}, &std::pair<Time, int>::first);
    EXPECT_TRUE(listed == expected);

    std::vector<std::pair<Time, int>> taken;
    for (const Time limit : {first_limit, end_of_time}) {
      sorter.take_before(limit, [&](std::span<const Item> items) {
        EXPECT_LE(items.size_bytes(), limits::block_bytes);
        for (const Item& item : items) taken.emplace_back(item.time, item.number);
      });
      EXPECT_EQ(taken.size(), std::ranges::lower_bound(expected, std::pair(limit, 0)) - expected.begin());
    }
    EXPECT_TRUE(taken == expected) << first_limit;
  }
}

TEST(TimeSorter, GivesAnyNumberOfItemsOfOneTimeTogether) {
  TimeSorter<Item> sorter;
  for (int number = 0; number < 100'000; ++number) sorter.add({70'000, number});
  sorter.take_before(70'000, [](std::span<const Item> /*items*/) { ADD_FAILURE(); });
  sorter.take_before(70'001, [](std::span<const Item> items) {
    EXPECT_EQ(items.size(), 100'000U);
    EXPECT_TRUE(std::ranges::is_sorted(items, {}, &Item::number));
  });
  EXPECT_TRUE(sorter.empty());
}

TEST(TimeSorter, AddsARunUpToTheFirstItemThatIsTooEarly) {
  const std::vector<Item> items = {{900, 1}, {100, 2}, {900, 3}, {99, 4}, {500, 5}};
  const auto item_at = [&](std::size_t i) { return items[i]; };
  TimeSorter<Item> sorter;
  EXPECT_EQ(sorter.add_until_before(100, items.size(), item_at), 3U);
  EXPECT_EQ(sorter.take_before(101).size(), 1U);
  // The limit has passed the second.
  EXPECT_EQ(sorter.add_until_before(0, items.size(), item_at), 1U);
  EXPECT_EQ(sorter.size(), 3U);
  std::vector<int> numbers;
  for (const Item& item : sorter.take_before(end_of_time)) numbers.push_back(item.number);
  EXPECT_EQ(numbers, (std::vector{1, 3, 1}));
}

TEST(Windows, HoldTimesBeforeTheEpochToo) {
  const Windows windows{.size = 25, .slide = 10, .offset = 3};
  for (Time time = -60; time < 60; ++time) {
    const WindowRange range = windows.joined_by(time, start_of_time);
    for (std::int64_t window = -12; window < 12; ++window) {
      EXPECT_EQ(window >= range.first && window <= range.last,
                windows.start(window) <= time && time < windows.end(window));
    }
  }
}

}  // namespace
}  // namespace tenon::join
