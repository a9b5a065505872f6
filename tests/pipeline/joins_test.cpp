// What is the library's own in a join: keys, times and the lives of items. The property tests check the
// answers.

#include <map>
#include <ranges>

#include "pipeline/support.h"

namespace {

struct Colliding {
  int value;
  bool operator==(const Colliding&) const = default;
};

}  // namespace

template <>
struct std::hash<Colliding> {
  std::size_t operator()(const Colliding& /*key*/) const { return 7; }
};

namespace tenon::test {
namespace {

template <class A, class B>
std::uint64_t pairs_of(std::vector<A> left, std::vector<B> right) {
  Pipeline pipeline;
  pipeline.source("left", left)
      .key_by(std::identity())
      .join(pipeline.source("right", right).key_by(std::identity()))
      .sink([](const A&, const B&) {});
  return pipeline.run()["join"].emitted;
}

TEST(Keys, AreEqualAsValuesWhateverTheirForm) {
  EXPECT_EQ((pairs_of<int, std::optional<long>>({-1, 0, 2}, {-1, std::nullopt, 3})), 1U);
  EXPECT_EQ((pairs_of<int, unsigned>({-1, 5}, {~0U, 5})), 1U);
  EXPECT_EQ((pairs_of<std::string, const char*>({"", "a"}, {nullptr, "a"})), 1U);
  EXPECT_EQ((pairs_of<double, double>({0.0, std::nan("")}, {-0.0, std::nan("")})), 1U);
  EXPECT_EQ((pairs_of<seconds, seconds>({seconds(1), seconds(2)}, {seconds(2)})), 1U);
  EXPECT_EQ((pairs_of<JoinType, JoinType>({JoinType::left}, {JoinType::left, JoinType::full})), 1U);
}

TEST(Keys, AreNeverEqualByHashAlone) {
  EXPECT_EQ((pairs_of<Colliding, Colliding>({{1}, {2}}, {{2}, {3}})), 1U);
}

TEST(Keys, WithAnEmptyPartMatchNothing) {
  using Pair = std::pair<int, std::optional<std::string>>;
  EXPECT_EQ((pairs_of<Pair, Pair>({{1, "a"}, {1, std::nullopt}}, {{1, "a"}, {1, std::nullopt}, {2, "a"}})),
            1U);
}

struct Live {
  explicit Live(const SourceOptions& left_options = {}, const SourceOptions& right_options = {})
      : left(pipeline.push_source<Event>("left", &Event::at, left_options)),
        right(pipeline.push_source<Event>("right", &Event::at, right_options)) {
    pipeline.on_warning([this](std::string_view warning) { warnings.emplace_back(warning); });
  }

  void join_within(seconds span, const JoinOptions& options = {.type = JoinType::left}) {
    collect(left.stream.key_by(&Event::key)
                .interval_join(right.stream.key_by(&Event::key), {.to = span}, options),
            results);
  }

  Pipeline pipeline;
  PushSource<Event> left;
  PushSource<Event> right;
  Lines results;
  Lines warnings;
};

TEST(Time, AnEndlessSourceMayBeFiveMinutesOutOfOrder) {
  Live live;
  live.join_within(seconds(1));
  Driver driver(live.pipeline);
  live.right.pusher.push({0, "x", seconds(1000)});
  for (const int at : {1000, 700, 699, 698}) live.left.pusher.push({1, "a", seconds(at)});
  EXPECT_EQ(driver.finish()["interval join"].sides[0].late, 2U);
  EXPECT_THAT(live.warnings, ElementsAre(HasSubstr("an item of source \"left\" is late; 1s more disorder")));
}

TEST(Time, AFiniteSourceHasNoLateItems) {
  Pipeline pipeline;
  const auto events =
      pipeline.source("events", Events{{1, "a", seconds(9000)}, {1, "b", seconds(0)}}, &Event::at);
  Lines results;
  collect(events.key_by(&Event::key).interval_join(events.key_by(&Event::key), {}), results);
  pipeline.run();
  EXPECT_THAT(results, UnorderedElementsAre("a-a", "b-b"));
}

TEST(Time, OnLateFailNamesTheJoin) {
  Live live({.disorder = seconds(0)}, {.disorder = seconds(0)});
  live.join_within(seconds(1), {.on_late = OnLate::fail});
  Driver driver(live.pipeline);
  live.right.pusher.push({1, "x", seconds(10)});
  for (const int at : {10, 7}) live.left.pusher.push({1, "a", seconds(at)});
  EXPECT_THAT(message_of([&] { driver.drain(); }),
              HasSubstr("interval join (after \"left\"): an item of source"));
  EXPECT_EQ(live.pipeline.report()["interval join"].sides[0].late, 1U);
}

TEST(Time, AnIdleSourceStopsHoldingTimeBackUntilItSpeaks) {
  Live live({.disorder = seconds(0)}, {.disorder = seconds(0), .idle_timeout = minutes(1)});
  live.join_within(seconds(5));
  Driver driver(live.pipeline);
  live.left.pusher.push({1, "a", seconds(0)});
  live.left.pusher.push({2, "b", seconds(10)});
  driver.advance(seconds(59));
  EXPECT_THAT(live.results, IsEmpty());
  EXPECT_EQ(driver.next_deadline(), driver.now() + seconds(1));
  driver.advance(seconds(1));
  EXPECT_THAT(live.results, ElementsAre("a-"));

  live.right.pusher.push({9, "x", seconds(11)});
  live.left.pusher.push({3, "c", seconds(100)});
  driver.advance(seconds(59));
  EXPECT_THAT(live.results, ElementsAre("a-"));
}

TEST(Time, GoesOnWithTheClockWhileAllAreIdle) {
  const SourceOptions options{.disorder = seconds(0), .idle_timeout = seconds(10)};
  Live live(options, options);
  live.join_within(seconds(30));
  Driver driver(live.pipeline);
  live.left.pusher.push({1, "a", seconds(5000)});
  driver.advance(seconds(40));
  EXPECT_THAT(live.results, IsEmpty());
  driver.advance(seconds(1));
  EXPECT_THAT(live.results, ElementsAre("a-"));
}

TEST(Time, OfArrivalIsThatOfThePushAndNotOfTheStep) {
  Pipeline pipeline;
  const auto left = pipeline.push_source<Event>("left");
  const auto right = pipeline.push_source<Event>("right");
  Lines results;
  collect(left.stream.key_by(&Event::key)
              .interval_join(right.stream.key_by(&Event::key), {.to = seconds(30)},
                             {.type = JoinType::full, .cardinality = Cardinality::one_to_one}),
          results);
  Driver driver(pipeline);
  driver.drain();
  left.pusher.push({1, "a"});
  left.pusher.push({2, "b"});
  driver.set_time(Timestamp(seconds(30)));
  right.pusher.push({1, "x"});
  driver.set_time(Timestamp(seconds(31)));
  right.pusher.push({2, "y"});
  left.pusher.push({1, "again"});
  driver.advance(minutes(1));
  EXPECT_THAT(results, UnorderedElementsAre("a-x", "b-", "-y", "again-"));
  driver.advance(minutes(1));
  EXPECT_EQ(driver.next_deadline(), std::nullopt);
}

TEST(Time, CanBeGivenAfterAMap) {
  Pipeline pipeline;
  std::vector<std::uint64_t> counts;
  collect(pipeline.source("lines", Lines{"1", "2", "61", "3"})
              .map([](const std::string& line) { return Event{.at = seconds(std::stoi(line))}; })
              .timed_by(&Event::at, {.disorder = seconds(0)})
              .key_by()
              .aggregate(tumbling(minutes(1)), Count())
              .map([](const auto& window) { return window.value; }),
          counts);
  pipeline.on_warning({});
  EXPECT_EQ(pipeline.run()["aggregation"].sides[0].late, 1U);
  EXPECT_THAT(counts, ElementsAre(2, 1));
}

TEST(Time, OutOfRangeIsAnError) {
  Pipeline pipeline;
  pipeline.source("events", Events{{1, "a", seconds(253'402'300'799)}}, &Event::at)
      .key_by()
      .aggregate(tumbling(minutes(1)), Count())
      .sink([](const auto&) {});
  EXPECT_THAT(message_of([&] { pipeline.run(); }),
              HasSubstr("source \"events\" failed: the item's time is not"));
}

TEST(Aggregates, TheEverydayAccumulators) {
  const Events events = {{3, "a", seconds(1)}, {1, "b", seconds(2)}, {8, "c", seconds(70)}};
  Pipeline pipeline;
  const auto all = pipeline.source("events", events, &Event::at).key_by();
  using Values =
      std::tuple<std::optional<int>, std::optional<int>, std::optional<double>, Lines, std::int64_t>;
  std::vector<Values> results;
  collect(left_aggregate_join({.within = minutes(1)}, all.branch(Min<&Event::key>()),
                              all.branch(Max<&Event::key>()), all.branch(Mean<&Event::key>()),
                              all.branch(List<&Event::name>()),
                              all.branch(Sum<[](const Event& event) { return -event.key; }, Event>()))
              .map([](const auto& result) { return result.second.values; }),
          results);
  pipeline.run();
  EXPECT_THAT(results, ElementsAre(Values(3, 3, 3.0, {"a"}, -3), Values(1, 3, 2.0, {"a", "b"}, -4),
                                   Values(8, 8, 8.0, {"c"}, -8)));
}

TEST(Aggregates, CompositeKeysWithEmptyPartsAreGroupsOfTheirOwn) {
  Pipeline pipeline;
  std::map<std::tuple<int, std::optional<std::string>>, std::uint64_t> counts;
  const auto name = [](const Event& event) {
    return event.name.empty() ? std::nullopt : std::optional<std::string_view>(event.name);
  };
  pipeline.source("events", Events{{1, ""}, {2, ""}, {1, ""}, {1, "a"}}, &Event::at)
      .key_by(&Event::key, name)
      .aggregate(tumbling(minutes(1)), Count())
      .sink([&counts](const auto& group) { counts[group.key] = group.value; });
  pipeline.run();
  EXPECT_EQ(counts, (decltype(counts){{{1, std::nullopt}, 2}, {{2, std::nullopt}, 1}, {{1, "a"}, 1}}));
}

struct Counted {
  std::shared_ptr<int> token;
  int number;
  seconds timestamp;
};

TEST(Memory, FollowsTheTimeSpanOfAJoin) {
  const auto token = std::make_shared<int>();
  const auto items = std::views::iota(0, 200'000) |
                     std::views::transform([&token](int n) { return Counted{token, n, seconds(n)}; });
  const auto key = [](const Counted& item) { return std::to_string(item.number); };
  Pipeline pipeline;
  long most_alive = 0;
  pipeline.source("left", items, {.disorder = seconds(1)})
      .key_by(key)
      .interval_join(pipeline.source("right", items, {.disorder = seconds(1)}).key_by(key),
                     {.to = seconds(10)})
      .sink([&](const Counted&, const Counted&) { most_alive = std::max(most_alive, token.use_count()); });
  EXPECT_EQ(pipeline.run()["interval join"].emitted, 200'000U);
  EXPECT_LT(most_alive, 40'000);
  EXPECT_EQ(token.use_count(), 1);
}

TEST(Memory, ItemsThatTimeOutAreDestroyedWithNoFurtherTraffic) {
  const auto token = std::make_shared<int>();
  Pipeline pipeline;
  const auto [stream, input] = pipeline.push_source<std::shared_ptr<int>>("tokens");
  stream.key_by().interval_join(stream.key_by(), {.to = seconds(1)}).sink([](const auto*, const auto*) {});
  Driver driver(pipeline);
  input.push(token);
  driver.drain();
  EXPECT_GT(token.use_count(), 1);
  driver.advance(seconds(2));
  EXPECT_EQ(token.use_count(), 1);
}

}  // namespace
}  // namespace tenon::test
