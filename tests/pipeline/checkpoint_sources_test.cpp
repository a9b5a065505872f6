// How sources get back to where they stood, when checkpoints are taken, and what they write.

#include <ranges>
#include <semaphore>

#include "pipeline/checkpoint_support.h"

namespace tenon::test {
namespace {

/// Runs until its sink has so many more lines, by `Pipeline::run`, with a checkpoint as often as it can.
struct StoredJob {
  using Sources = std::function<std::array<Stream<Event>, 2>(Pipeline&)>;

  Report run(std::size_t lines, bool crashes = false) {
    Pipeline pipeline;
    if (lines > 0) pipeline.checkpoint_to(folder, {.interval = Duration(1)});
    cut_back_on_resume(pipeline, "out", out);
    pipeline.on_warning({});
    const auto [a, b] = sources(pipeline);
    std::stop_source stop;
    a.key_by(long_key)
        .interval_join(b.key_by(long_key), {seconds(-40), seconds(40)}, {.type = JoinType::full})
        .sink([&, seen = std::size_t{0}](const Event* left, const Event* right) mutable {
          out.push_back((left != nullptr ? left->name : "") + "-" + (right != nullptr ? right->name : ""));
          if (++seen != lines) return;
          if (crashes) throw std::runtime_error("crash");
          stop.request_stop();
        });
    return pipeline.run(stop.get_token());
  }

  std::string folder;
  Sources sources;
  Lines out;
};

class StoredSources : public Folder {
 protected:
  void expect_undisturbed_answer(const StoredJob::Sources& sources) {
    StoredJob undisturbed{"", sources};
    const Report expected = undisturbed.run(0);
    StoredJob job{path(), sources};
    EXPECT_FALSE(job.run(1).is_complete);
    EXPECT_THAT(message_of([&] { job.run(1500, true); }), HasSubstr("crash"));
    job.run(2000);
    EXPECT_EQ(text_of(job.run(1'000'000)), text_of(expected));
    EXPECT_TRUE(sorted(job.out) == sorted(undisturbed.out));
  }
};

constexpr int stored_items = 8000;
constexpr SourceOptions stored_options{.disorder = seconds(32)};

const Events& stored(int side) {
  static const std::array<Events, 2> both = {events("a", stored_items, 200), events("b", stored_items, 200)};
  return both[side];
}

TEST_F(StoredSources, RangesResumeWhereTheyStood) {
  expect_undisturbed_answer([](Pipeline& pipeline) {
    const auto view =
        std::views::iota(0, stored_items) | std::views::transform([](int i) { return stored(1)[i]; });
    return std::array{pipeline.source("a", stored(0), &Event::at, stored_options),
                      pipeline.source("b", std::decay_t<decltype(view)>(view), &Event::at, stored_options)};
  });
}

TEST_F(StoredSources, GeneratorsReplayOrGoOnFromTheirPosition) {
  expect_undisturbed_answer([](Pipeline& pipeline) {
    const auto add = [&pipeline](const char* name, int side, bool replays) {
      const bool seeks = !replays && detail::graph_of(pipeline).checkpointer() != nullptr;
      const auto next = [side, replays,
                         at = seeks ? pipeline.resume_position(name) : 0]() mutable -> std::optional<Event> {
        if (at == stored_items) return std::nullopt;
        if (++at % 500 == 0 && replays) throw std::runtime_error("a bad item");
        return stored(side)[at - 1];
      };
      return pipeline
          .source(name, next, &Event::at,
                  {.disorder = seconds(32), .finite = true, .capacity = 300, .replays = replays})
          .on_error({.then = OnError::skip});
    };
    return std::array{add("a", 0, true), add("b", 1, false)};
  });
}

TEST(Checkpoint, AStopReadsWhatWasPushedAndEndsNoSource) {
  MemoryDisk disk;
  for (const int first : {0, 2}) {
    Numbers job(disk);
    const Pusher<int> pusher = job.pushed({.replays = false});
    EXPECT_EQ(job.pipeline.resume_position("numbers"), first);
    Driver driver(job.pipeline);
    pusher.push(first);
    pusher.push(first + 1);
    pusher.close();
    EXPECT_FALSE(driver.stop().is_complete);
    EXPECT_THAT(job.out, ElementsAre(first, first + 1));
    EXPECT_THAT(message_of<UsageError>([&] { driver.checkpoint(); }), HasSubstr("the run is over"));
  }
}

TEST(Checkpoint, APushSourceThatReplaysIsPassedOverAndMustGetAsFar) {
  MemoryDisk disk;
  const auto run = [&disk](int count, bool finishes) {
    Numbers job(disk);
    const Pusher<int> pusher = job.pushed({.capacity = 2, .replays = true});
    pusher.push(0);
    Driver driver(job.pipeline);
    for (int i = 1; i < count; ++i) {
      driver.drain();
      pusher.push(i);
    }
    EXPECT_EQ((finishes ? driver.finish() : driver.stop())["numbers"].received, std::max(count, 5));
    return job.out;
  };
  EXPECT_THAT(run(5, false), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(run(3, false), IsEmpty());
  EXPECT_THAT(message_of([&] { run(3, true); }), HasSubstr("has ended after 3 items, but had given 5"));
  EXPECT_THAT(run(7, true), ElementsAre(5, 6));
}

TEST(Checkpoint, AnEndlessRangeOnItsOwnThreadResumes) {
  MemoryDisk disk;
  std::vector<int> out;
  for (const std::size_t enough : {100, 20'000}) {
    Pipeline pipeline;
    disk.take_checkpoints_of(pipeline);
    std::stop_source stop;
    pipeline.source("numbers", std::views::iota(0)).sink([&](int number) {
      out.push_back(number);
      if (out.size() >= enough) stop.request_stop();
    });
    const Report report = pipeline.run(stop.get_token());
    EXPECT_EQ(report["numbers"].emitted, out.size());
  }
  EXPECT_TRUE(std::ranges::equal(out, std::views::iota(0, static_cast<int>(out.size()))));
}

TEST(Checkpoint, RefusesARangeThatIsNotTheOneThatWasRead) {
  MemoryDisk disk;
  Numbers(disk).run_over({1, 2, 3});
  EXPECT_THAT(message_of<UsageError>([&] { Numbers(disk).run_over({1, 2}); }),
              HasSubstr("it had given 3 items, and now has only 2"));
  EXPECT_THAT(message_of<UsageError>([&] { Numbers(disk).run_over({1, 2, 3, 4}); }),
              HasSubstr("it had ended, and now has further items"));
  EXPECT_THAT(message_of<UsageError>([&] { Numbers(disk).pipeline.resume_position("number"); }),
              HasSubstr("numbers"));
}

TEST(Checkpoint, ComesWithTheIntervalOnlyIfSomethingHasChanged) {
  MemoryDisk disk;
  Numbers job(disk);
  Lines calls;
  job.pipeline.on_checkpoint("out", {.mark = [&] { return std::to_string(job.out.size()); },
                                     .sync = [&] { calls.emplace_back("sync"); },
                                     .commit = [&](std::string_view mark) { calls.emplace_back(mark); }});
  const Pusher<int> pusher = job.pushed({.replays = false});
  Driver driver(job.pipeline);
  pusher.push(7);
  driver.advance(seconds(9));
  EXPECT_THAT(calls, ElementsAre("sync", "0"));
  EXPECT_EQ(driver.next_deadline(), Timestamp(seconds(10)));
  driver.advance(seconds(1));
  EXPECT_THAT(calls, ElementsAre("sync", "0", "sync", "1"));
  const std::size_t written = disk.bytes_written;
  driver.advance(seconds(10));
  EXPECT_EQ(disk.bytes_written, written);
  EXPECT_EQ(driver.next_deadline(), std::nullopt);
}

TEST(Checkpoint, ItemsGoOnWhileItSyncsAndAFailedSyncFailsTheRun) {
  MemoryDisk disk;
  Pipeline pipeline;
  disk.take_checkpoints_of(pipeline, Duration(1));
  const PushSource<int> source = pipeline.push_source<int>("numbers", {.replays = false});
  std::binary_semaphore has_come(0);
  source.stream.sink([&](int number) {
    if (number == 2) has_come.release();
  });
  int syncs = 0;
  pipeline.on_checkpoint("out", {.sync = [&] {
                           if (++syncs == 1) return;
                           source.pusher.push(2);
                           has_come.acquire();
                           throw std::runtime_error("the disk is gone");
                         }});
  source.pusher.push(1);
  EXPECT_EQ(message_of([&] { pipeline.run(); }), "the checkpoint hooks \"out\" failed: the disk is gone");
  EXPECT_EQ(Numbers(disk).pipeline.resume_position("numbers"), 0U);
}

TEST(Checkpoint, WritesAnItemOnceAndDropsItWhenItHasGone) {
  constexpr std::size_t item_bytes = 10'000;
  MemoryDisk disk;
  Pipeline pipeline;
  disk.take_checkpoints_of(pipeline);
  const SourceOptions options{.disorder = seconds(0), .replays = false};
  const auto a = pipeline.push_source<Event>("a", &Event::at, options);
  const auto apart = pipeline.push_source<Event>("apart", &Event::at, options);
  Lines out;
  collect(a.stream.key_by(long_key).interval_join(a.stream.key_by(long_key), {seconds(50), seconds(50)}),
          out);
  apart.stream.sink([](const Event& /*event*/) {});
  Driver driver(pipeline);
  const auto bytes_for = [&](const Pusher<Event>& pusher, int i) {
    const std::size_t before = disk.bytes_written;
    pusher.push({i, std::string(item_bytes, 'x'), seconds(i)});
    driver.drain();
    driver.checkpoint();
    return disk.bytes_written - before;
  };
  for (int i = 0; i < 50; ++i) EXPECT_LT(bytes_for(a.pusher, i), 2 * item_bytes);
  EXPECT_LT(bytes_for(apart.pusher, 0), 1500U);
  for (int i = 50; i < 500; ++i) bytes_for(a.pusher, i);
  EXPECT_LT(disk.bytes_stored(), 200 * item_bytes);
}

TEST(Checkpoint, APauseMakesNoSourceIdleButABatchWaitsThroughIt) {
  MemoryDisk disk;
  for (const minutes start : {minutes(0), minutes(60)}) {
    Pipeline pipeline;
    disk.take_checkpoints_of(pipeline);
    const SourceOptions options{.disorder = seconds(0), .idle_timeout = seconds(10), .replays = false};
    const auto a = pipeline.push_source<Event>("a", &Event::at, options);
    const auto b = pipeline.push_source<Event>("b", &Event::at, options);
    Lines out;
    std::deque<std::pair<int, Reply<Event>>> questions;
    const Parts parts{a.stream, b.stream, out, questions};
    collect(parts.left().interval_join(parts.right(), {seconds(0), seconds(1)}, {.type = JoinType::left}),
            out);
    parts.print_batches(a.stream, {.size = 50, .max_wait = minutes(1)});
    Driver driver(pipeline, Timestamp(start));
    if (start == minutes(0)) a.pusher.push({1, "a", seconds(0)});
    driver.advance(seconds(5));
    if (start == minutes(0)) {
      driver.stop();
      continue;
    }
    EXPECT_THAT(out, ElementsAre("a to a: 1"));
    driver.advance(seconds(2));
    EXPECT_THAT(out, ElementsAre("a to a: 1", "a-"));
  }
}

}  // namespace
}  // namespace tenon::test
