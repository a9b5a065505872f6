#include <list>
#include <memory>
#include <numeric>
#include <ranges>
#include <sstream>
#include <thread>

#include "pipeline/support.h"

namespace tenon::test {
namespace {

using Box = std::unique_ptr<int>;

std::vector<Box> boxes(int count) {
  std::vector<Box> made;
  for (int i = 0; i < count; ++i) made.push_back(std::make_unique<int>(i));
  return made;
}

template <class Supply>
std::vector<int> all_of(Supply&& supply) {
  Pipeline pipeline;
  std::vector<int> items;
  collect(pipeline.source("numbers", std::forward<Supply>(supply)), items);
  EXPECT_TRUE(pipeline.run().is_complete);
  return items;
}

TEST(Sources, ReadEveryKindOfRange) {
  std::vector<int> many(10'000);
  std::iota(many.begin(), many.end(), 0);
  EXPECT_EQ(all_of(many), many);
  EXPECT_EQ(all_of(std::views::iota(0, 10'000)), many);
  EXPECT_THAT(all_of(std::list{1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(all_of(std::vector<int>()), IsEmpty());
  EXPECT_THAT(all_of(many | std::views::filter([](int n) { return n % 5000 == 1; })), ElementsAre(1, 5001));
  std::istringstream text("4 5 6");
  EXPECT_THAT(all_of(std::views::istream<int>(text)), ElementsAre(4, 5, 6));
}

TEST(Sources, NeverMoveFromARangeThatIsOnlyLent) {
  Lines words = {std::string(100, 'a'), std::string(100, 'b')};
  Pipeline pipeline;
  Lines by_name;
  Lines by_view;
  collect(pipeline.source("by name", words), by_name);
  collect(pipeline.source("by view", std::span(words)), by_view);
  pipeline.run();
  EXPECT_EQ(words[1].size(), 100U);
  EXPECT_EQ(by_name, words);
  EXPECT_EQ(by_view, words);
}

TEST(Steps, MapFilterAndFlatMapKeepOrder) {
  Pipeline pipeline;
  std::vector<bool> evens;
  std::vector<int> items;
  const auto numbers = pipeline.source("numbers", std::views::iota(0, 3000));
  collect(numbers.map([](int n) { return n % 2 == 0; }), evens);
  collect(numbers.filter([](int n) { return n % 1499 == 0; }).flat_map([](int n) {
    return std::views::iota(0, n);
  }),
          items);
  const Report report = pipeline.run();
  EXPECT_EQ(std::ranges::count(evens, true), 1500);
  ASSERT_EQ(items.size(), 1499U + 2998U);
  EXPECT_EQ(items[1498], 1498);
  EXPECT_EQ(items[1499], 0);
  EXPECT_EQ(report["filter"].received, 3000U);
  EXPECT_EQ(report["filter"].emitted, 3U);
}

TEST(Steps, EachBranchOfAFanOutGetsWholeItems) {
  Pipeline pipeline;
  const Lines words = {std::string(100, 'a')};
  Lines first;
  Lines second;
  const auto stream = pipeline.source("words", Lines(words));
  collect(stream, first);
  collect(stream.filter([](const std::string&) { return true; }), second);
  pipeline.run();
  EXPECT_EQ(first, words);
  EXPECT_EQ(second, words);
}

TEST(Steps, MergeGivesLiveItemsInTheOrderOfTheirPushes) {
  Pipeline pipeline;
  const auto a = pipeline.push_source<int>("a");
  const auto b = pipeline.push_source<int>("b");
  std::vector<int> items;
  collect(a.stream.merge(b.stream), items);
  Driver driver(pipeline);
  for (const int n : {1, 2, 3, 4, 5, 6}) (n % 3 == 0 ? a : b).pusher.push(n);
  EXPECT_TRUE(driver.finish().is_complete);
  EXPECT_THAT(items, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(MoveOnlyItems, GoThroughBatchesAndToOneTakerAmongReaders) {
  Pipeline pipeline;
  const auto stream = pipeline.source("boxes", boxes(5));
  std::vector<Box> kept;
  int sum = 0;
  collect(stream.filter([](const Box& box) { return *box > 0; }).batch({.size = 3}).unbatch(), kept);
  stream.sink([&sum](const Box& box) { sum += *box; });
  pipeline.run();
  EXPECT_EQ(sum, 10);
  ASSERT_EQ(kept.size(), 4U);
  EXPECT_EQ(*kept[3], 4);
}

TEST(MoveOnlyItems, AreHandedOverByAOneToOneJoin) {
  Pipeline pipeline;
  const auto value = [](const Box& box) { return *box; };
  std::vector<std::pair<Box, Box>> pairs;
  collect(pipeline.source("left", boxes(3))
              .key_by(value)
              .join(pipeline.source("right", boxes(2)).key_by(value),
                    {.type = JoinType::left, .cardinality = Cardinality::one_to_one})
              .map([](Box&& left, Box* right) {
                return std::pair(std::move(left), right != nullptr ? std::move(*right) : nullptr);
              }),
          pairs);
  pipeline.run();
  ASSERT_EQ(pairs.size(), 3U);
  EXPECT_EQ(*pairs[1].second, 1);
  EXPECT_EQ(*pairs[2].first, 2);
  EXPECT_EQ(pairs[2].second, nullptr);
}

TEST(Items, KeepTheirAlignment) {
  struct alignas(128) Wide {
    int key;
  };
  Pipeline pipeline;
  int aligned = 0;
  const auto wide = pipeline.source("numbers", std::views::iota(0, 50)).map([](int n) { return Wide{n}; });
  wide.key_by(&Wide::key).join(wide.key_by(&Wide::key)).sink([&aligned](const Wide* left, const Wide* right) {
    aligned +=
        (reinterpret_cast<std::uintptr_t>(left) | reinterpret_cast<std::uintptr_t>(right)) % 128 == 0 ? 1 : 0;
  });
  pipeline.run();
  EXPECT_EQ(aligned, 50);
}

TEST(Batcher, EmitsWhenFullWhenItsFirstItemHasWaitedAndAtTheEnd) {
  Pipeline pipeline;
  const auto [numbers, input] = pipeline.push_source<int>("numbers");
  std::vector<std::vector<int>> batches;
  collect(numbers.batch({.size = 3, .max_wait = seconds(5)}), batches);
  Driver driver(pipeline);
  driver.advance(minutes(1));
  EXPECT_EQ(driver.next_deadline(), std::nullopt);
  for (const int n : {1, 2, 3, 4}) input.push(n);
  driver.advance(seconds(4));
  input.push(5);
  driver.drain();
  EXPECT_EQ(batches.size(), 1U);
  EXPECT_EQ(driver.next_deadline(), driver.now() + seconds(1));
  driver.advance(seconds(1));
  input.push(6);
  driver.finish();
  EXPECT_THAT(batches, ElementsAre(ElementsAre(1, 2, 3), ElementsAre(4, 5), ElementsAre(6)));
}

TEST(Batcher, WarnsOnlyOfAMismatchedPair) {
  const auto warns = [](std::size_t size, Duration wait) {
    Pipeline pipeline;
    bool has_warned = false;
    pipeline.on_warning([&has_warned](std::string_view) { has_warned = true; });
    pipeline.source("numbers", std::vector{1}).batch({size, wait}).sink([](const std::vector<int>&) {});
    pipeline.run();
    return has_warned;
  };
  EXPECT_TRUE(warns(101, milliseconds(999)));
  EXPECT_TRUE(warns(9, seconds(11)));
  EXPECT_FALSE(warns(100, milliseconds(1)));
  EXPECT_FALSE(warns(101, seconds(1)));
  EXPECT_FALSE(warns(10, minutes(1)));
  EXPECT_FALSE(warns(9, seconds(10)));
}

TEST(Stopping, FlushesBatchesAndReleasesNothingAsUnmatched) {
  Pipeline pipeline;
  const auto left = pipeline.push_source<Event>("left");
  const auto right = pipeline.push_source<Event>("right");
  std::vector<Lines> batches;
  collect(left.stream.key_by(&Event::key)
              .join(right.stream.key_by(&Event::key), {.type = JoinType::full})
              .map([](const Event* a, const Event*) { return a->name; })
              .batch({.size = 10}),
          batches);
  Driver driver(pipeline);
  left.pusher.push({1, "a"});
  left.pusher.push({2, "b"});
  right.pusher.push({1, "x"});
  driver.drain();
  left.pusher.push({3, "unread"});
  const Report report = driver.stop();
  EXPECT_THAT(batches, ElementsAre(ElementsAre("a")));
  EXPECT_FALSE(report.is_complete);
  EXPECT_EQ(report["join"].sides[0].held(), 1U);
  EXPECT_EQ(report["left"].received - report["left"].emitted, 1U);
  EXPECT_FALSE(left.pusher.push({}));
}

TEST(Pusher, SaysWhenItIsFullAndLeavesTheItem) {
  Pipeline pipeline;
  const auto source = pipeline.push_source<Box>("boxes", {.capacity = 1});
  std::vector<Box> kept;
  collect(source.stream, kept);
  Driver driver(pipeline);
  std::vector<Box> two = boxes(2);
  EXPECT_EQ(source.pusher.try_push(std::move(two[0])), PushResult::accepted);
  EXPECT_EQ(source.pusher.try_push(std::move(two[1])), PushResult::full);
  ASSERT_NE(two[1], nullptr);
  EXPECT_THAT(message_of([&] { source.pusher.push(Box()); }), HasSubstr("source \"boxes\" is full"));
  driver.drain();
  EXPECT_EQ(source.pusher.try_push(std::move(two[1])), PushResult::accepted);
  source.pusher.close();
  EXPECT_EQ(source.pusher.try_push(Box()), PushResult::closed);
  driver.drain();
  EXPECT_TRUE(driver.is_complete());
  EXPECT_EQ(kept.size(), 2U);
}

TEST(Driver, WakesAnEventLoopOnceBetweenTwoSteps) {
  Pipeline pipeline;
  const auto [numbers, input] = pipeline.push_source<int>("numbers");
  numbers.sink([](int) {});
  Driver driver(pipeline);
  int wakes = 0;
  driver.on_work([&wakes] { ++wakes; });
  input.push(1);
  input.push(2);
  EXPECT_EQ(wakes, 1);
  driver.drain();
  input.push(3);
  EXPECT_EQ(wakes, 2);
}

TEST(Driver, StepsThroughAnEndlessGeneratorWithNoThread) {
  Pipeline pipeline;
  std::vector<std::thread::id> callers;
  collect(pipeline.source("endless", [] { return std::optional(std::this_thread::get_id()); }), callers);
  Driver driver(pipeline);
  for (int step = 0; step < 10; ++step) EXPECT_TRUE(driver.step());
  EXPECT_GT(callers.size(), 5000U);
  EXPECT_THAT(callers, testing::Each(std::this_thread::get_id()));
}

}  // namespace
}  // namespace tenon::test
