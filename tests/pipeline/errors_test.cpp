#include <limits>
#include <map>
#include <memory>
#include <ranges>
#include <sstream>

#include "pipeline/support.h"

namespace tenon::test {
namespace {

int unless_odd(int n) {
  if (n % 2 == 1) throw std::domain_error(std::to_string(n) + " is odd");
  return n;
}

TEST(Errors, FailNamesTheNodeAndNestsTheCause) {
  Pipeline pipeline;
  pipeline.source("numbers", std::vector{2, 3}).map(unless_odd).named("evens").sink([](int) {});
  try {
    pipeline.run();
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "map \"evens\" failed: 3 is odd");
    EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
  }
}

TEST(Errors, APolicyCoversOnlyItsOwnNode) {
  Pipeline pipeline;
  pipeline.source("numbers", std::vector{1})
      .flat_map([](int n) { return std::vector{n}; })
      .on_error({.then = OnError::skip})
      .sink(unless_odd);
  EXPECT_EQ(message_of([&] { pipeline.run(); }), "sink (after \"numbers\") failed: 1 is odd");
}

TEST(Errors, SkipCountsAndGoesOn) {
  Pipeline pipeline;
  std::vector<int> items;
  collect(
      pipeline.source("numbers", std::views::iota(0, 3000)).map(unless_odd).on_error({.then = OnError::skip}),
      items);
  EXPECT_EQ(pipeline.run()["map"].failed, 1500U);
  ASSERT_EQ(items.size(), 1500U);
  EXPECT_EQ(items.back(), 2998);
}

TEST(Errors, ARetryAndTheDeadLetterGetTheItemAsItCame) {
  Pipeline pipeline;
  Lines seen;
  Lines letters;
  pipeline.source("words", Lines{std::string(50, 'a')})
      .sink([&seen](std::string&& word) {
        seen.push_back(std::move(word));
        throw 7;  // NOLINT(misc-throw-by-value-catch-by-reference)
      })
      .named("store")
      .on_error({.retries = 2, .then = OnError::dead_letter});
  pipeline.on_dead_letter([&letters](const DeadLetter& letter) {
    EXPECT_EQ(letter.reason, DeadLetter::Reason::error);
    EXPECT_EQ(letter.item<int>(), nullptr);
    EXPECT_THROW(std::rethrow_exception(letter.error), int);
    letters = {std::string(letter.node), *letter.item<std::string>()};
  });
  EXPECT_EQ(pipeline.run()["store"].retries, 2U);
  EXPECT_EQ(seen, Lines(3, std::string(50, 'a')));
  EXPECT_THAT(letters, ElementsAre("store", std::string(50, 'a')));
}

TEST(Errors, AFlatMapThatIsRetriedGivesItsItemsOnce) {
  Pipeline pipeline;
  std::vector<int> items;
  bool has_failed = false;
  const auto flaky = [&has_failed](int n) {
    if (n == 2 && !std::exchange(has_failed, true)) throw std::runtime_error("once");
    return n;
  };
  collect(pipeline.source("numbers", std::vector{3})
              .flat_map([&flaky](int n) { return std::views::iota(0, n) | std::views::transform(flaky); })
              .on_error({.retries = 1}),
          items);
  pipeline.run();
  EXPECT_THAT(items, ElementsAre(0, 1, 2));
}

TEST(Errors, ASourceGoesOnPastAnItemThatItCannotMake) {
  for (const bool is_driven : {false, true}) {
    Pipeline pipeline;
    std::vector<int> of_range;
    std::vector<int> of_generator;
    const auto generator = [n = 0]() mutable {
      return n < 5 ? std::optional(unless_odd(n++)) : std::nullopt;
    };
    collect(pipeline.source("range", std::views::iota(0, 5) | std::views::transform(unless_odd))
                .on_error({.retries = 1, .then = OnError::skip}),
            of_range);
    collect(pipeline.source("generator", generator).on_error({.then = OnError::skip}), of_generator);
    const Report report = is_driven ? Driver(pipeline).finish() : pipeline.run();
    EXPECT_THAT(of_range, ElementsAre(0, 2, 4));
    EXPECT_THAT(of_generator, ElementsAre(0, 2, 4));
    EXPECT_EQ(report["range"].retries, 2U);
    EXPECT_EQ(report["generator"].failed, 2U);
  }
}

/// The rows 0 to 2, as a database's cursor gives them. Each fetch fails at its first attempt.
struct FlakyCursor {
  using value_type = int;
  using difference_type = std::ptrdiff_t;

  int operator*() const { return row; }
  FlakyCursor& operator++() {
    has_failed = !has_failed;
    if (has_failed) throw std::runtime_error("the server is busy");
    ++row;
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return row == 3; }

  int row = 0;
  bool has_failed = false;
};

TEST(Errors, ARetryOfARangesStepRepeatsNoItem) {
  Pipeline pipeline;
  std::vector<int> rows;
  collect(pipeline.source("rows", std::ranges::subrange(FlakyCursor(), std::default_sentinel))
              .on_error({.retries = 1}),
          rows);
  EXPECT_EQ(Driver(pipeline).finish()["rows"].retries, 3U);
  EXPECT_THAT(rows, ElementsAre(0, 1, 2));
}

TEST(Errors, AJoinSaysWhichSideAndKey) {
  Pipeline pipeline;
  const auto key = [](const Event& event) { return unless_odd(event.key); };
  Lines letters;
  pipeline.source("left", Events{{2, "a"}, {4, "b"}})
      .key_by(key)
      .join(pipeline.source("right", Events{{2, "x"}, {3, "odd"}, {2, "twice"}, {4, "y"}}).key_by(key),
            {.cardinality = Cardinality::one_to_one, .on_duplicate = OnDuplicate::dead_letter})
      .on_error({.then = OnError::dead_letter})
      .sink([](const Event& left, const Event&) { unless_odd(left.key / 4); })
      .on_error({.then = OnError::dead_letter});
  pipeline.on_dead_letter([&letters](const DeadLetter& letter) {
    const Event* right = letter.right_item<Event>();
    letters.push_back(std::string(letter.node) + " " + std::to_string(letter.side) + " " +
                      letter.item<Event>()->name + (right != nullptr ? right->name : "") + " " +
                      std::to_string(letter.key<int>().value_or(-1)));
  });
  pipeline.run();
  EXPECT_THAT(letters, ElementsAre("join 1 odd -1", "join 1 twice 2", "sink 0 by -1"));
}

TEST(Errors, AConditionThatIsSkippedDoesNotHold) {
  Pipeline pipeline;
  const auto events = pipeline.source("events", Events{{1, "a"}, {2, "b"}}).key_by(&Event::key);
  Lines results;
  collect(events.join(events, {.type = JoinType::left})
              .on([](const Event& left, const Event&) { return unless_odd(left.key) > 0; })
              .on_error({.then = OnError::skip}),
          results);
  pipeline.run();
  EXPECT_THAT(results, UnorderedElementsAre("a-", "b-b"));
}

TEST(Errors, AnItemThatAnAccumulatorRefusesIsGivenUpOnce) {
  Pipeline pipeline;
  const auto events = pipeline.source("events", Events{{1, "a"}, {2, "b", seconds(1)}}, &Event::at).key_by();
  const List<[](const Event& event) { return unless_odd(event.key); }, Event> evens;
  events.aggregate(sliding(seconds(9), seconds(3)), evens)
      .on_error({.then = OnError::skip})
      .sink([](const auto& group) { EXPECT_THAT(group.value, ElementsAre(2)); });
  aggregate_join({.within = seconds(9)}, events.branch(evens))
      .on_error({.then = OnError::skip})
      .sink([](const auto&) {});
  const Report report = pipeline.run();
  EXPECT_EQ(report["aggregation"].failed, 1U);
  EXPECT_EQ(report["aggregate join"].failed, 1U);
}

TEST(Errors, ASumPast64BitsFailsAndDoesNotWrap) {
  using Huge = Sum<[](const Event&) { return std::numeric_limits<std::int64_t>::max(); }, Event>;
  // The items meet in one accumulator, or in two that are merged.
  for (const seconds second : {seconds(1), seconds(4)}) {
    Pipeline pipeline;
    pipeline.source("events", Events{{1, "a"}, {1, "b", second}}, &Event::at)
        .key_by(&Event::key)
        .aggregate(sliding(seconds(9), seconds(3)), Huge())
        .sink([](const auto& group) { EXPECT_GT(group.value, 0); });
    EXPECT_EQ(message_of<Error>([&] { pipeline.run(); }),
              "aggregation (after \"events\") failed: the sum does not fit 64 bits");
  }
}

using Keys = Keyed<Event, int>;

/// The message with which a pipeline is refused. Its source fails the test if it is read.
template <class Build>
std::string refusal(Build build, const SourceOptions& options = {}) {
  Pipeline pipeline;
  const auto never = []() -> std::optional<Event> {
    ADD_FAILURE() << "an item was read";
    return std::nullopt;
  };
  return message_of<UsageError>([&] {
    const auto events = pipeline.source("events", never, &Event::at, options);
    build(events, events.key_by(&Event::key));
    pipeline.run();
  });
}

std::string refusal_of_join(const std::function<Joined<Event, Event>(const Keys&)>& join) {
  return refusal(
      [&](auto, const Keys& keys) { join(keys).named("it").sink([](const Event*, const Event*) {}); });
}

TEST(Configuration, WrongJoinsAreRefusedByName) {
  const auto keyed = [](JoinOptions options) {
    return refusal_of_join([&](const Keys& k) { return k.join(k, options); });
  };
  const auto asof = [](AsofOptions options) {
    return refusal_of_join([&](const Keys& k) { return k.asof_join(k, options); });
  };
  const auto window = [](Windows windows, JoinOptions options = {}) {
    return refusal_of_join([&](const Keys& k) { return k.window_join(k, windows, options); });
  };
  EXPECT_EQ(keyed({.max_matched_keys = 5}),
            "join \"it\": on_duplicate and max_matched_keys are for one-to-one joins; set its cardinality");
  EXPECT_THAT(keyed({.on_duplicate = OnDuplicate::drop}), HasSubstr("are for one-to-one joins"));
  EXPECT_THAT(keyed({.cardinality = Cardinality::one_to_one, .on_duplicate = OnDuplicate::dead_letter}),
              HasSubstr("no on_dead_letter"));
  EXPECT_THAT(keyed({.max_capacity = 0}), HasSubstr("max_capacity must be at least 1"));
  EXPECT_THAT(keyed({.on_late = OnLate::drop}), HasSubstr("takes no on_late"));
  EXPECT_THAT(asof({.type = JoinType::full}),
              HasSubstr("asof join \"it\": only its left items give results"));
  EXPECT_THAT(asof({.tolerance = seconds(-1)}), HasSubstr("tolerance is negative"));
  EXPECT_THAT(window(tumbling(seconds(0))), HasSubstr("must be positive"));
  EXPECT_THAT(window(sliding(seconds(1), seconds(2))),
              HasSubstr("slide by 2s, which is more than their size of 1s"));
  EXPECT_THAT(window(sliding(minutes(60), milliseconds(1))),
              HasSubstr("3600000 windows, and the limit is 100000"));
  EXPECT_THAT(window(tumbling(seconds(1)), {.on_late = OnLate::match}), HasSubstr("only for interval joins"));
  EXPECT_THAT(refusal_of_join([](const Keys& k) { return k.interval_join(k, {.excludes_to = true}); }),
              HasSubstr("no time lies in its interval"));
}

TEST(Configuration, AFunctionMayNotAssumeMoreThanItsJoinGives) {
  EXPECT_THAT(refusal([](auto, const Keys& k) {
                k.join(k, {JoinType::left}).sink([](const Event&, const Event&) {});
              }),
              HasSubstr("takes the right item by reference"));
  EXPECT_THAT(refusal([](auto, const Keys& k) { k.join(k).sink([](Event&&, const Event&) {}); }),
              HasSubstr("may change or move the left item"));
  EXPECT_THAT(refusal([](auto, const Keys& k) { k.join(k).sink([](const Event&, const Event&, Window) {}); }),
              HasSubstr("only the results of a window join"));
}

TEST(Configuration, OtherMistakesAreRefusedByName) {
  const auto ignore = [](const auto&) {};
  const auto boxed = [](const Event&) { return std::make_unique<int>(); };
  const auto take = [](std::unique_ptr<int>) {};  // NOLINT(performance-unnecessary-value-param)
  EXPECT_EQ(refusal([](auto, const Keys&) {}), "source \"events\": its items go nowhere; give it a sink");
  EXPECT_THAT(refusal([&](auto s, const Keys&) { s.sink(ignore).named("events"); }),
              HasSubstr("another node has this name"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) { s.sink(ignore); }, {.disorder = seconds(-1)}),
              HasSubstr("is negative"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) { s.sink(ignore); }, {.capacity = 0}),
              HasSubstr("capacity must be from 1"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) { s.batch({}).sink(ignore); }),
              HasSubstr("size must be at least 1"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) { s.sink(ignore).on_error({.then = OnError::dead_letter}); }),
              HasSubstr("no on_dead_letter"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) { s.map(boxed).sink(take).on_error({.retries = 1}); }),
              HasSubstr("none is left to try again"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) {
                const auto boxes = s.map(boxed);
                boxes.sink(take);
                boxes.sink(take);
              }),
              HasSubstr("can't be copied, and which another node takes too"));
  EXPECT_THAT(refusal([&](auto s, const Keys&) {
                s.batch({.size = 9}).unbatch().key_by().aggregate(tumbling(seconds(1)), Count()).sink(ignore);
              }),
              HasSubstr("call timed_by"));
  EXPECT_THAT(refusal([](auto s, const Keys&) {
                Pipeline other;
                static_cast<void>(s.merge(other.source("far", Events())));
              }),
              HasSubstr("source \"far\" belongs to another pipeline"));
}

TEST(Configuration, ATimestampThatIsNoChronoTimeIsNotPassedOverInSilence) {
  struct Raw {
    long timestamp;
  };
  Pipeline pipeline;
  pipeline.source("raw", std::vector<Raw>(1))
      .key_by()
      .aggregate(tumbling(seconds(1)), Count())
      .sink([](auto&&) {});
  EXPECT_THAT(message_of<UsageError>([&] { pipeline.run(); }), HasSubstr("is not a std::chrono time"));
}

TEST(Configuration, ARangeWithNoTimesIsNotJoinedByTheClock) {
  Pipeline pipeline;
  pipeline.source("events", Events(1)).key_by().aggregate(tumbling(seconds(1)), Count()).sink([](auto&&) {});
  EXPECT_THAT(message_of<UsageError>([&] { pipeline.run(); }), HasSubstr("no member named timestamp"));
}

TEST(Reports, CanBePrinted) {
  std::ostringstream text;
  text << Report{{{.name = "pairs",
                   .received = 1200,
                   .emitted = 2,
                   .failed = 1,
                   .sides = {{.rows = 5, .matched = 2, .late = 1}}}}};
  EXPECT_EQ(
      text.str(),
      "pairs: 1,200 in, 2 out, 1 failed\n  5 rows: 2 matched, 0 unmatched, 1 late, 0 duplicate, 2 held\n");
}

TEST(Configuration, APipelineRunsOnce) {
  Pipeline pipeline;
  const auto numbers = pipeline.source("numbers", std::vector{1});
  numbers.sink([](int) {});
  const Report report = pipeline.run();
  EXPECT_THROW(pipeline.run(), UsageError);
  EXPECT_THROW(numbers.sink([](int) {}), UsageError);
  EXPECT_THAT(message_of([&] { report["numbres"]; }), HasSubstr("Did you mean \"numbers\"?"));
}

}  // namespace
}  // namespace tenon::test
