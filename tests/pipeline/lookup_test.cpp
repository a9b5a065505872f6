#include <atomic>
#include <cstdlib>
#include <deque>
#include <map>
#include <ranges>

#include "pipeline/support.h"

namespace {
std::atomic<std::size_t> allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace tenon::test {
namespace {

/// A lookup of numbers whose answers the test gives.
struct Service {
  explicit Service(const LookupOptions& options, const ErrorPolicy& policy = {})
      : input(pipeline.push_source<int>("numbers")) {
    input.stream
        .lookup<std::string>(
            std::identity(),
            [this](int key, Reply<std::string> reply) {
              asked.push_back(key);
              replies.push_back(std::move(reply));
            },
            options)
        .on_error(policy)
        .sink([this](int key, const std::string* value) {
          results.push_back(std::to_string(key) + (value != nullptr ? *value : "?"));
        });
    pipeline.on_dead_letter([this](const DeadLetter& letter) {
      EXPECT_EQ(letter.reason, DeadLetter::Reason::lookup_failed);
      EXPECT_EQ(letter.key<int>(), *letter.item<int>());
      results.push_back(std::to_string(*letter.item<int>()) + ": " + letter.message);
    });
    driver.emplace(pipeline);
  }

  void push(std::initializer_list<int> keys) {
    for (const int key : keys) input.pusher.push(key);
    driver->drain();
  }
  void answer(std::size_t question, std::optional<std::string> value) {
    value ? replies[question].found(std::move(*value)) : replies[question].missing();
    driver->drain();
  }

  std::vector<int> asked;
  std::deque<Reply<std::string>> replies;
  Lines results;
  Pipeline pipeline;
  PushSource<int> input;
  std::optional<Driver> driver;
};

TEST(Lookup, KeepsOrderWithinItsConcurrency) {
  Service service({.concurrency = 2});
  service.push({1, 2, 3});
  EXPECT_THAT(service.asked, ElementsAre(1, 2));
  service.answer(1, "b");
  EXPECT_THAT(service.asked, ElementsAre(1, 2, 3));
  EXPECT_THAT(service.results, IsEmpty());
  service.answer(0, std::nullopt);
  EXPECT_THAT(service.results, ElementsAre("1?", "2b"));
  EXPECT_FALSE(service.driver->finish().is_complete);
  service.answer(2, "c");
  EXPECT_TRUE(service.driver->is_complete());
  EXPECT_EQ(service.pipeline.report()["lookup"].sides[0], (Counts{.rows = 3, .matched = 2, .unmatched = 1}));
}

TEST(Lookup, ItsCacheSharesQuestionsRemembersMissesAndForgets) {
  Service service({.cache_size = 2, .cache_ttl = minutes(1)});
  service.push({1, 1, 2});
  service.answer(0, "a");
  service.answer(1, std::nullopt);
  service.push({2, 1, 3, 1, 2});
  EXPECT_THAT(service.asked, ElementsAre(1, 2, 3, 2));
  service.driver->advance(minutes(1));
  service.push({1});
  EXPECT_THAT(service.asked, ElementsAre(1, 2, 3, 2, 1));
  EXPECT_THAT(service.results, ElementsAre("1a", "1a", "2?", "2?", "1a"));
}

TEST(Lookup, TimesOutCancelsBacksOffAndGivesUp) {
  Service service({.timeout = seconds(5)},
                  {.retries = 2, .backoff = seconds(1), .then = OnError::dead_letter});
  service.push({1});
  const std::stop_token token = service.replies[0].stop_token();
  service.driver->advance(seconds(4));
  EXPECT_FALSE(token.stop_requested());
  service.driver->advance(seconds(1));
  EXPECT_TRUE(token.stop_requested());
  service.driver->advance(seconds(1));
  service.answer(0, "too late");
  ASSERT_EQ(service.asked.size(), 2U);

  service.replies[1].fail(std::make_exception_ptr(std::runtime_error("down")));
  service.driver->advance(seconds(1));
  EXPECT_EQ(service.asked.size(), 2U);
  service.driver->advance(seconds(1));
  EXPECT_EQ(service.asked.size(), 3U);
  service.driver->advance(seconds(5));
  EXPECT_THAT(service.results, ElementsAre("1: no answer came within 5s"));
  EXPECT_EQ(service.pipeline.report()["lookup"].retries, 2U);
}

TEST(Lookup, AFailureIsNeitherAMissNorCached) {
  Service service({.cache_size = 9}, {.then = OnError::dead_letter});
  service.push({1});
  service.replies.clear();
  service.driver->drain();
  service.push({1});
  service.answer(0, "a");
  EXPECT_THAT(service.results, ElementsAre("1: the Reply was destroyed with no answer", "1a"));
}

TEST(Lookup, StoppingCancelsWhatIsOpenAndAReplyMayOutliveTheRun) {
  auto service = std::make_unique<Service>(LookupOptions());
  service->push({1});
  Reply<std::string> reply = std::move(service->replies[0]);
  const std::stop_token token = reply.stop_token();
  EXPECT_EQ(service->driver->stop()["lookup"].sides[0].held(), 1U);
  EXPECT_TRUE(token.stop_requested());
  service.reset();
  reply.found("to no one");
}

TEST(Lookup, PausesItsSourceAndNoOther) {
  Pipeline pipeline;
  std::vector<Reply<int>> replies;
  pipeline.source("many", std::views::iota(0, 1'000'000))
      .lookup<int>(std::identity(),
                   [&replies](int, Reply<int> reply) { replies.push_back(std::move(reply)); })
      .sink([](int, const int*) {});
  pipeline.source("other", std::views::iota(0, 20'000)).sink([](int) {});
  const Report report = Driver(pipeline).finish();
  EXPECT_LT(report["many"].emitted, 5000U);
  EXPECT_EQ(report["other"].emitted, 20'000U);
}

TEST(Lookup, TakesEveryTypeAndNeverAsksForAnEmptyKey) {
  const std::map<int, std::string> names = {{0, "zero"}, {1, "one"}};
  const auto count = [&names](JoinType type) {
    Pipeline pipeline;
    pipeline.source("keys", std::vector<std::optional<int>>{1, std::nullopt, 2})
        .lookup(std::identity(), names, {.type = type})
        .sink([](const std::optional<int>&, const std::string*) {});
    return pipeline.run()["lookup"].emitted;
  };
  EXPECT_EQ(count(JoinType::left), 3U);
  EXPECT_EQ(count(JoinType::inner), 1U);
  EXPECT_EQ(count(JoinType::left_semi), 1U);
  EXPECT_EQ(count(JoinType::left_anti), 2U);
  EXPECT_THROW(count(JoinType::right), UsageError);
}

TEST(Lookup, HoldsTheWatermarkBackWhileItWaits) {
  Pipeline pipeline;
  const auto events = pipeline.push_source<Event>("events", &Event::at, {.disorder = seconds(0)});
  std::deque<Reply<int>> replies;
  events.stream
      .lookup<int>(&Event::key, [&replies](int, Reply<int> reply) { replies.push_back(std::move(reply)); })
      .map([](Event&& event, const int*) { return std::move(event); })
      .key_by()
      .aggregate(tumbling(seconds(1)), Count())
      .sink([](const auto&) {});
  Driver driver(pipeline);
  for (const int at : {1, 100}) {
    events.pusher.push({.at = seconds(at)});
    driver.drain();
  }
  for (Reply<int>& reply : replies) reply.missing();
  EXPECT_EQ(driver.finish()["aggregation"].emitted, 2U);
}

TEST(Lookup, ThatAnswersAtOnceAllocatesNothing) {
  const std::vector<std::string> keys(60'000, std::string(100, 'k'));
  Pipeline pipeline;
  std::size_t results = 0;
  std::size_t when_warm = 0;
  std::size_t at_end = 0;
  pipeline.source("keys", keys)
      .map([](const std::string& key) { return std::string_view(key); })
      .lookup(std::identity(), [](std::string_view key) { return std::optional(key.size()); })
      .map([](std::string_view key, const std::size_t*) { return key; })
      .lookup<int>(std::identity(), [](std::string_view, Reply<int> reply) { reply.found(1); })
      .map([&results](std::string_view, const int*) { return results % 100; })
      .lookup(std::identity(), [](std::size_t key) { return std::optional(key); }, {.cache_size = 10})
      .sink(
          [&](std::size_t, const std::size_t*) { (++results <= 20'000 ? when_warm : at_end) = allocations; });
  pipeline.run();
  EXPECT_GT(when_warm, 0U);
  EXPECT_EQ(at_end, when_warm);
}

}  // namespace
}  // namespace tenon::test
