// A job that is stopped or crashes, and is run again, gives the results and the report of one that never was.

#include "pipeline/checkpoint_support.h"

namespace tenon::test {
namespace {

struct Kind {
  const char* name;
  std::function<void(const Parts&)> build;
  /// If not, items have the time of their arrival.
  bool has_times = true;
};

void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

void print_aggregates(const Parts& parts, const AggregateJoinOptions& options) {
  parts.print(
      aggregate_join(options, parts.left().branch(Count()), parts.right().branch(Max<&Event::name>()))
          .batch({.size = 2})
          .unbatch()
          .map([](const auto& result) { return result.key + testing::PrintToString(result.values); }));
}

void ask_store(const Parts& parts, const LookupOptions& options) {
  const auto ask = [&questions = parts.questions](int key, Reply<Event> reply) {
    questions.emplace_back(key, std::move(reply));
  };
  collect(parts.a.merge(parts.b).lookup<Event>(&Event::key, ask, options), parts.out);
}

const std::vector<Kind>& kinds() {
  using enum JoinType;
  static const std::vector<Kind> all = {
      {"keyed", [](const Parts& p) { collect(p.left().join(p.right(), {.type = full}), p.out); }},
      {"one_to_one",
       [](const Parts& p) {
         collect(p.left().join(p.right(), {.type = full,
                                           .cardinality = Cardinality::one_to_one,
                                           .on_duplicate = OnDuplicate::dead_letter,
                                           .max_matched_keys = 2}),
                 p.out);
       }},
      {"capped",
       [](const Parts& p) { collect(p.left().join(p.right(), {.type = left, .max_capacity = 3}), p.out); }},
      {"interval",
       [](const Parts& p) {
         collect(p.left().interval_join(p.right(), {seconds(-2), seconds(3)}, {.type = full}), p.out);
       }},
      {"interval_by_arrival",
       [](const Parts& p) {
         collect(p.left().interval_join(p.right(), {seconds(0), seconds(3)}, {.type = left}), p.out);
       },
       false},
      {"window",
       [](const Parts& p) {
         collect(p.left().window_join(p.right(), sliding(seconds(6), seconds(2)), {.type = full}), p.out);
       }},
      {"asof",
       [](const Parts& p) {
         collect(p.left().asof_join(p.right(), {.type = left, .keep_versions = 2}), p.out);
       }},
      {"asof_ahead",
       [](const Parts& p) {
         collect(p.left().asof_join(p.right(),
                                    {.type = left, .direction = Direction::ahead, .tolerance = seconds(4)}),
                 p.out);
       }},
      {"latest", [](const Parts& p) { collect(p.left().latest_join(p.right(), {.type = left}), p.out); }},
      {"all", [](const Parts& p) { collect(p.left().all_join(p.right(), {.type = left}), p.out); }},
      {"timed_by",
       [](const Parts& p) {
         const auto timed =
             p.a.merge(p.b).timed_by(&Event::at, {.disorder = seconds(2), .idle_timeout = seconds(3)});
         collect(timed.key_by(long_key).window_join(timed.key_by(long_key), tumbling(seconds(4))), p.out);
       },
       false},
      {"aggregate_join",
       [](const Parts& p) { print_aggregates(p, {.within = seconds(6), .wait = Wait::watermark}); }},
      {"slices",
       [](const Parts& p) {
         const auto one_key = [](const Event& /*event*/) { return std::string("all"); };
         const auto crowd = [](const Event& event) { return Events(5, event); };
         const auto results = left_aggregate_join(
             {.within = seconds(12), .slice = seconds(2)}, p.a.key_by(one_key).branch(Count()),
             p.b.flat_map(crowd).key_by(one_key).branch(Sum<&Event::key>()));
         p.print(results.map([](const auto& result) {
           return result.first.name + testing::PrintToString(result.second.values);
         }));
       }},
      {"tumbling", [](const Parts& p) { print_windows(p, tumbling(seconds(5)), Mean<&Event::key>()); }},
      {"sliding",
       [](const Parts& p) { print_windows(p, sliding(seconds(9), seconds(2)), Mean<&Event::key>()); }},
      {"sliding_lists",
       [](const Parts& p) { print_windows(p, sliding(seconds(6), seconds(2)), List<&Event::name>()); }},
      {"batcher",
       [](const Parts& p) { p.print_batches(p.a.merge(p.b), {.size = 5, .max_wait = seconds(4)}); }},
      {"lookup", [](const Parts& p) { ask_store(p, {.concurrency = 2}); }},
      {"cached_lookup", [](const Parts& p) { ask_store(p, {.concurrency = 2, .cache_size = 1}); }},
  };
  return all;
}

/// Items come on two push sources in turn, with a gap in one that makes it idle, and a gap in both.
class LiveJob {
 public:
  static constexpr int moves = 40;

  /// It goes on from the move at which its last checkpoint was taken.
  LiveJob(const Kind& kind, Lines& out, MemoryDisk* disk, const std::string& folder = "") {
    if (!folder.empty()) pipeline_.checkpoint_to(folder, {.interval = minutes(99)});
    if (disk != nullptr) disk->take_checkpoints_of(pipeline_);
    cut_back_on_resume(pipeline_, "out", out);
    pipeline_.on_checkpoint("move",
                            {.mark = [this] { return encoded(move_); },
                             .resume = [this](std::string_view mark) { move_ = decoded<int>(mark); }});
    pipeline_.on_warning({});
    pipeline_.on_dead_letter(
        [&out](const DeadLetter& letter) { out.push_back("dead " + letter.item<Event>()->name); });
    const SourceOptions timed{
        .disorder = seconds(2), .idle_timeout = seconds(5), .max_jump = seconds(15), .replays = false};
    for (const char* name : {"a", "b"}) {
      sources_.push_back(kind.has_times ? pipeline_.push_source<Event>(name, &Event::at, timed)
                                        : pipeline_.push_source<Event>(name, {.replays = false}));
    }
    kind.build({sources_[0].stream, sources_[1].stream, out, questions_});
    driver.emplace(pipeline_);
    driver->drain();
  }

  void go_to(int end) {
    static const std::array<Events, 2> items = {events("a", moves), events("b", moves)};
    for (; move_ < std::min(end, moves); ++move_) {
      const int side = move_ > 10 && move_ < 20 ? 0 : move_ % 2;
      if (move_ < 24 || move_ > 31) sources_[side].pusher.push(items[side][move_]);
      driver->advance(seconds(1));
      if (move_ % 2 == 0) answer();
    }
  }

  std::string finish() {
    go_to(moves);
    driver->finish();
    while (!driver->is_complete()) answer();
    return text_of(pipeline_.report());
  }

 private:
  void answer() {
    if (questions_.empty()) return;
    auto& [key, reply] = questions_.front();
    key == 0 ? reply.missing() : reply.found({.name = std::to_string(key)});
    questions_.pop_front();
    driver->drain();
  }

  Pipeline pipeline_;
  std::vector<PushSource<Event>> sources_;
  std::deque<std::pair<int, Reply<Event>>> questions_;
  int move_ = 0;

 public:
  std::optional<Driver> driver;
};

class EveryNode : public testing::TestWithParam<Kind> {
 protected:
  EveryNode() : report_(LiveJob(GetParam(), lines_, nullptr).finish()) {}

  void expect_undisturbed_end(Lines& out, MemoryDisk& disk) const {
    EXPECT_EQ(LiveJob(GetParam(), out, &disk).finish(), report_);
    EXPECT_EQ(sorted(out), sorted(lines_));
    EXPECT_GT(out.size(), 5U);
  }

 private:
  Lines lines_;
  std::string report_;
};

TEST_P(EveryNode, ResumesAfterACrashAtAnyMove) {
  for (int last = 0; last <= LiveJob::moves && !HasFailure(); ++last) {
    SCOPED_TRACE(last);
    MemoryDisk disk;
    Lines out;
    {
      LiveJob job(GetParam(), out, &disk);
      for (const int move : {last - 3, last - 1, last}) {
        job.go_to(move);
        job.driver->checkpoint();
      }
      job.go_to(last + 4);
    }
    expect_undisturbed_end(out, disk);
  }
}

TEST_P(EveryNode, ResumesAfterAStopAtEveryMoveAndAfterItsEnd) {
  MemoryDisk disk;
  Lines out;
  for (int move = 0; move <= LiveJob::moves; ++move) {
    LiveJob job(GetParam(), out, &disk);
    job.go_to(move);
    job.driver->stop();
  }
  expect_undisturbed_end(out, disk);
  expect_undisturbed_end(out, disk);
}

INSTANTIATE_TEST_SUITE_P(Checkpoint, EveryNode, testing::ValuesIn(kinds()),
                         testing::PrintToStringParamName());

const Kind& kind_named(std::string_view name) {
  return *std::ranges::find_if(kinds(), [name](const Kind& kind) { return kind.name == name; });
}

TEST(Checkpoint, AFailureOfAnyWriteOrSyncFailsTheRunAndLosesNothing) {
  const Kind& kind = kind_named("interval");
  Lines expected;
  const std::string report = LiveJob(kind, expected, nullptr).finish();
  int failures = 0;
  for (bool has_failed = true; has_failed && !HasFailure(); ++failures) {
    SCOPED_TRACE(failures);
    MemoryDisk disk;
    disk.before_change = [changes = 0, failures]() mutable {
      if (changes++ >= failures) throw Error("no space left");
    };
    Lines out;
    const std::string message = message_of([&] {
      LiveJob job(kind, out, &disk);
      for (const int move : {8, 16}) {
        job.go_to(move);
        job.driver->checkpoint();
      }
      job.finish();
    });
    has_failed = message == "no space left";
    disk.before_change = [] {};
    EXPECT_EQ(LiveJob(kind, out, &disk).finish(), report);
    EXPECT_EQ(sorted(out), sorted(expected));
  }
  EXPECT_GT(failures, 30);
}

/// A job with every kind of state, which the fixtures have stopped at this move. They last only if it stays
/// as it is.
constexpr int fixture_move = 15;

void build_fixture_job(const Parts& parts) {
  for (const char* name : {"interval", "one_to_one", "asof_ahead", "slices", "sliding", "timed_by", "lookup"})
    kind_named(name).build(parts);
}

// With TENON_NEW_FIXTURE set to a new folder, this also writes the fixture of the present format there.
TEST_F(Folder, ResumesFromFormatVersion1) {
  const Kind kind{"fixture", build_fixture_job};
  Lines expected;
  const std::string report = LiveJob(kind, expected, nullptr).finish();
  Lines out;
  {
    const char* const new_fixture = std::getenv("TENON_NEW_FIXTURE");
    LiveJob job(kind, out, nullptr, new_fixture != nullptr ? new_fixture : "");
    job.go_to(fixture_move);
    if (new_fixture != nullptr) job.driver->checkpoint();
  }
  fs::copy(TENON_FIXTURES "/version-1", path());
  const std::size_t lines_before = out.size();
  LiveJob job(kind, out, nullptr, path());
  EXPECT_EQ(out.size(), lines_before);
  EXPECT_EQ(job.finish(), report);
  EXPECT_EQ(sorted(out), sorted(expected));
}

}  // namespace
}  // namespace tenon::test
