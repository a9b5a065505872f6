#include <atomic>
#include <condition_variable>
#include <future>
#include <ranges>
#include <thread>

#include "pipeline/support.h"

namespace tenon::test {
namespace {

std::optional<int> block_until_stopped(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
  return std::nullopt;
}

TEST(Threads, ManyPushIntoSmallSourcesWhileTheLedgerIsRead) {
  static constexpr int each = 5000;
  Pipeline pipeline;
  std::vector<std::jthread> threads;
  const auto numbers = [&](const char* name) {
    const PushSource<int> source = pipeline.push_source<int>(name, {.capacity = 7});
    for (const int first : {0, each}) {
      threads.emplace_back([first, pusher = source.pusher] {
        for (int n = first; n < first + each; ++n) pusher.push(n);
      });
    }
    return source.stream.key_by(std::identity());
  };
  const auto left = numbers("left");
  left.join(numbers("right"), {.cardinality = Cardinality::one_to_one}).sink([](int, int) {});
  threads.emplace_back([&pipeline] {
    for (Report report; !report.is_complete; std::this_thread::yield()) {
      report = pipeline.report();
      ASSERT_LE(report["join"].sides[0].held(), 2U * each);
    }
  });
  EXPECT_EQ(pipeline.run()["join"].emitted, 2U * each);
}

TEST(Threads, ABlockedOrEndlessSourceStarvesNoOther) {
  Pipeline pipeline;
  std::stop_source stop;
  int found = 0;
  const auto negatives = [n = 0]() mutable { return n > -3 ? std::optional(--n) : std::nullopt; };
  pipeline.source("blocked", block_until_stopped)
      .merge(pipeline.source("endless", std::views::iota(0) | std::views::transform([](int) { return 1; })),
             pipeline.source("generator", negatives), pipeline.source("range", std::vector{-4}))
      .sink([&](int n) {
        if (n < 0 && ++found == 4) stop.request_stop();
      });
  EXPECT_FALSE(pipeline.run(stop.get_token()).is_complete);
  EXPECT_EQ(found, 4);
}

TEST(Threads, AGeneratorIsHeldBackByASlowSink) {
  Pipeline pipeline;
  std::atomic<int> made = 0;
  int furthest_ahead = 0;
  pipeline
      .source("numbers", [&made] { return made < 2000 ? std::optional(made++) : std::nullopt; },
              {.capacity = 16})
      .sink([&](int n) {
        std::this_thread::yield();
        furthest_ahead = std::max(furthest_ahead, made - n);
      });
  pipeline.run();
  EXPECT_LE(furthest_ahead, 17);
}

TEST(Threads, AFailureFreesThoseWhoWaitToPush) {
  Pipeline pipeline;
  const PushSource<int> source = pipeline.push_source<int>("numbers", {.capacity = 1});
  source.stream.merge(pipeline.source("blocked", block_until_stopped)).sink([](int) {
    throw std::runtime_error("no");
  });
  const std::jthread producer([&source] {
    while (source.pusher.push(1)) {
    }
  });
  EXPECT_THROW(pipeline.run(), Error);
}

TEST(Threads, AGeneratorThatWaitsToPushElsewhereDoesNotHoldUpTheEnd) {
  Pipeline pipeline;
  std::optional<Pusher<int>> pusher;
  const auto feeder = pipeline.source("feeder", [&pusher]() -> std::optional<int> {
    while (pusher->push(1)) {
    }
    return std::nullopt;
  });
  const PushSource<int> fed = pipeline.push_source<int>("fed", {.capacity = 1});
  pusher = fed.pusher;
  std::stop_source stop;
  feeder.merge(fed.stream).sink([&stop](int) { stop.request_stop(); });
  EXPECT_FALSE(pipeline.run(stop.get_token()).is_complete);
}

TEST(Threads, ItemsTimeOutByTheRealClock) {
  Pipeline pipeline;
  const auto requests = pipeline.push_source<int>("requests");
  const auto responses = pipeline.push_source<int>("responses");
  std::promise<std::vector<int>> timed_out;
  requests.stream.key_by(std::identity())
      .interval_join(responses.stream.key_by(std::identity()), {.to = milliseconds(20)},
                     {.type = JoinType::left_anti})
      .map([](int request, const int*) { return request; })
      .batch({.size = 50, .max_wait = milliseconds(5)})
      .sink([&timed_out](const std::vector<int>& batch) { timed_out.set_value(batch); });
  const std::jthread runner([&pipeline](const std::stop_token& stop) { pipeline.run(stop); });
  requests.pusher.push(7);
  EXPECT_THAT(timed_out.get_future().get(), ElementsAre(7));
}

TEST(Threads, RepliesRaceWithTimeOutsAndKeepOrder) {
  Pipeline pipeline;
  Pipeline server;
  using Question = std::pair<int, Reply<int>>;
  const PushSource<Question> questions = server.push_source<Question>("questions");
  questions.stream.sink([](Question&& question) {
    if (!question.second.stop_token().stop_requested()) question.second.found(-question.first);
  });
  const std::jthread serving([&server](const std::stop_token& stop) { server.run(stop); });

  int next = 0;
  pipeline.source("numbers", std::views::iota(0, 5000))
      .lookup<int>(std::identity(),
                   [&questions](int n, Reply<int> reply) { questions.pusher.push({n, std::move(reply)}); },
                   {.type = JoinType::inner, .concurrency = 8, .timeout = milliseconds(2)})
      .on_error({.retries = 100'000})
      .sink([&next](int n, int answer) {
        EXPECT_EQ(n, next++);
        EXPECT_EQ(answer, -n);
      });
  pipeline.run();
  EXPECT_EQ(next, 5000);
}

}  // namespace
}  // namespace tenon::test
