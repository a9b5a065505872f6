#include "join/grouping.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "join/row_lists.h"

namespace tenon::join {
namespace {

/// The rows of each window and key.
using Groups = std::map<std::pair<std::int64_t, Key>, RowLists::List>;

/// One shard with its accumulators.
struct Shard {
  Shard(FoldMethod method, const Windows& windows, std::size_t shard, std::size_t count)
      : grouping({{.method = method}}, windows.per_row(), shard), shards(count) {}

  void add(RowId row, Key key, WindowRange windows) {
    const KeyShards key_shards({&key, 1}, shards);
    const std::span<const FoldStep> added = grouping.add({{&key, 1}, &windows, row, &key_shards});
    steps += added.size();
    lists.run(added, {&row, 1});
  }

  void close_before(std::int64_t window, std::span<const Key> keys, Groups& groups) {
    grouping.close_before(window, [&](const Grouping::Results& results) {
      steps += results.tape.tracks()[0].steps.size();
      std::vector<RowLists::List> answers = lists.run(results.tape.tracks()[0].steps, {});
      ASSERT_EQ(answers.size(), results.rows.size());
      for (std::size_t i = 0; i < answers.size(); ++i) {
        std::ranges::sort(answers[i]);
        EXPECT_TRUE(groups.emplace(std::pair(results.windows[i], keys[results.rows[i]]), answers[i]).second);
      }
    });
  }

  Grouping grouping;
  std::size_t shards;
  RowLists lists;
  std::size_t steps = 0;
};

void check_random_groups(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](Time bound) {
    return static_cast<Time>(random() % static_cast<std::uint64_t>(bound));
  };
  const Time slide = 1 + below(5);
  const Windows windows{slide + (below(3) == 0 ? 0 : below(40)), slide, below(slide)};
  const auto method = static_cast<FoldMethod>(below(3));
  std::array<Shard, 2> shards = {Shard(method, windows, 0, 2), Shard(method, windows, 1, 2)};

  std::vector<Key> keys;
  Groups expected;
  Groups closed;
  const auto close = [&](Time watermark) {
    for (Shard& shard : shards) shard.close_before(windows.first_open(watermark), keys, closed);
  };
  Time watermark = -100;
  for (RowId row = 0; row < 200; ++row) {
    keys.push_back(below(4));
    // A stored row's stamp may be ahead of the watermark.
    const WindowRange joined = windows.joined_by(watermark - 10 + below(25), watermark + below(4));
    for (auto window = joined.first; window <= joined.last; ++window)
      expected[{window, keys[row]}].push_back(row);
    for (Shard& shard : shards) shard.add(row, keys[row], joined);
    if (below(3) != 0) continue;
    watermark += below(30) == 0 ? 100 : below(4);
    close(watermark);
    ASSERT_EQ(std::ssize(closed),
              std::distance(expected.begin(), expected.lower_bound({windows.first_open(watermark), 0})));
  }
  close(end_of_time);
  EXPECT_EQ(closed, expected);
  for (Shard& shard : shards) {
    EXPECT_TRUE(shard.lists.is_empty());
    shard.grouping.visit_groups([](Key key, RowId& /*row*/) { ADD_FAILURE() << "still holds key " << key; });
  }
}

TEST(Grouping, GivesEachWindowItsRowsWhenItCloses) {
  for (unsigned seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    check_random_groups(seed);
  }
}

TEST(Grouping, StepsPerRowDoNotGrowWithTheSlidesOfAWindow) {
  const Windows windows{200, 1};
  for (const FoldMethod method : {FoldMethod::merge, FoldMethod::slide}) {
    Shard shard(method, windows, 0, 1);
    const std::vector<Key> keys(1000, 7);
    Groups closed;
    for (Time now = 0; now < std::ssize(keys); ++now) {
      shard.add(now, keys[now], windows.joined_by(now, now));
      shard.close_before(windows.first_open(now), keys, closed);
    }
    EXPECT_EQ(closed.size(), keys.size() - 1);
    EXPECT_LT(shard.steps / keys.size(), 12U);
  }
}

}  // namespace
}  // namespace tenon::join
