#include "join/key_index.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>
#include <unordered_map>
#include <vector>

namespace tenon::join {
namespace {

using Positions = std::vector<KeyIndex::Position>;

class Indexed {
 public:
  explicit Indexed(KeyIndex::Chains chains = KeyIndex::Chains::whole) : index_(chains) {}

  template <class KeyOf>
  void add(std::size_t count, KeyOf key_of) {
    for (std::size_t i = 0; i < count; ++i) {
      const Key key = key_of();
      oldest_first_[key].push_back(static_cast<KeyIndex::Position>(rows_.size()));
      rows_.append({&key, 1}, std::array{RowId{1}}, std::array{std::uint8_t{0}});
    }
    index_.extend(rows_.view(), [](std::size_t parts, FunctionRef<void(std::size_t)> task) {
      std::vector<std::jthread> threads(parts);
      for (std::size_t part = 0; part < parts; ++part) threads[part] = std::jthread(task, part);
    });
  }

  std::vector<Positions> chains_of(const std::vector<Key>& keys) {
    std::vector<KeyIndex::Link> newest(keys.size(), KeyIndex::Link(7, true));
    index_.find(rows_.view(), keys, newest.data());
    std::vector<Positions> chains;
    for (KeyIndex::Link link : newest) {
      Positions& chain = chains.emplace_back();
      for (; link; link = link.has_older() ? index_.older(link.position()) : KeyIndex::Link{})
        chain.push_back(link.position());
    }
    return chains;
  }

  /// Asks for each key that it has, and for the one after each, which it may lack.
  void expect_every_row() {
    std::vector<Key> keys;
    for (const auto& [key, positions] : oldest_first_) keys.insert(keys.end(), {key, key + 1});
    const std::vector<Positions> chains = chains_of(keys);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto known = oldest_first_.find(keys[i]);
      const Positions expected = known == oldest_first_.end() ? Positions() : known->second;
      ASSERT_EQ(Positions(chains[i].rbegin(), chains[i].rend()), expected) << "key " << keys[i];
    }
  }

  std::size_t bytes_per_row() const { return index_.allocated_bytes() / rows_.size(); }

 private:
  KeyIndex index_;
  KeyedList rows_;
  std::unordered_map<Key, Positions> oldest_first_;
};

// A small table is nearly full at times, so searches go round its end.
TEST(KeyIndex, FindsEveryRowOfEachKeyAfterEachAddition) {
  std::mt19937_64 dice(1);
  for (const Key keys : {Key{1}, Key{40}, Key{2000}, ~Key{0}}) {
    Indexed index;
    for (int round = 0; round < 150 && !HasFailure(); ++round) {
      index.add(1 + (dice() % 8), [&] { return dice() % keys; });
      index.expect_every_row();
    }
  }
}

TEST(KeyIndex, FindsTheLeastAndTheGreatestKey) {
  Indexed index;
  for (const Key key : {Key{5}, ~Key{0}, Key{0}, ~Key{0}}) {
    index.add(1, [key] { return key; });
    index.expect_every_row();
  }
}

// Two threads fill a new table, one adds a few, and two fill the table that there is.
TEST(KeyIndex, IsFilledInHalvesWhenManyRowsComeAtOnce) {
  std::mt19937_64 dice(1);
  Indexed index;
  for (const std::size_t count : {270'000, 10, 40'000, 270'000})
    index.add(count, [&] { return 3 * (dice() % 500'000); });
  index.expect_every_row();
}

TEST(KeyIndex, TakesAFewBytesForEachRowAndMoreOnceAKeyHasTwo) {
  Indexed index;
  index.add(100'000, [next = Key{0}]() mutable { return next++; });
  EXPECT_EQ(index.bytes_per_row(), 7);
  index.add(1, [] { return Key{0}; });
  EXPECT_EQ(index.bytes_per_row(), 11);
}

TEST(KeyIndex, CanGiveEachOlderRowOnceOnly) {
  Indexed index(KeyIndex::Chains::once_only);
  index.add(3, [] { return Key{7}; });
  EXPECT_EQ(index.chains_of({7, 8, 7}), (std::vector<Positions>{{2, 1, 0}, {}, {2}}));
  index.add(2, [] { return Key{7}; });
  EXPECT_EQ(index.chains_of({7, 7}), (std::vector<Positions>{{4, 3, 2}, {4}}));
}

}  // namespace
}  // namespace tenon::join
