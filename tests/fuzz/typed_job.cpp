#include "fuzz/saved_jobs.h"
#include "pipeline/graph.h"
#include "tenon/pipeline.h"

namespace tenon::fuzz {
namespace {

using std::chrono::seconds;

/// Its key, and its time in seconds.
using Event = std::pair<std::string, int>;

void build(std::uint8_t number, const Stream<Event>& a, const Stream<Event>& b) {
  const auto left = a.key_by(&Event::first);
  const auto right = b.key_by(&Event::first);
  const auto read_pairs = [](const Joined<Event, Event>& pairs) {
    pairs.sink([](const Event* one, const Event* other) {
      // A copy reads all of it, in sight of the sanitizer.
      for (const Event* event : {one, other}) std::ignore = event != nullptr ? Event(*event) : Event();
    });
  };
  const auto ignore = [](const auto& /*result*/) {};
  constexpr int jobs = 7;
  switch (number % jobs) {
    case 0:
      return read_pairs(left.window_join(right, sliding(seconds(6), seconds(2)), {.type = JoinType::full}));
    case 1:
      return read_pairs(left.join(right, {.type = JoinType::full, .cardinality = Cardinality::one_to_one}));
    case 2: return read_pairs(left.asof_join(right, {.type = JoinType::left, .wait = Wait::watermark}));
    case 3: return read_pairs(left.all_join(right, {.type = JoinType::left}));
    case 4:
      aggregate_join({.within = seconds(6), .slice = seconds(2), .wait = Wait::watermark},
                     left.branch(Count()), right.branch(Count()))
          .sink(ignore);
      return;
    case 5: left.aggregate(sliding(seconds(9), seconds(2)), Count()).sink(ignore); return;
    default: a.merge(b).batch({.size = 50}).sink(ignore);
  }
}

}  // namespace

void run_typed_job(std::uint8_t number, state::FileSystem& disk, bool to_end) {
  Pipeline pipeline;
  detail::graph_of(pipeline).checkpoint_to(saved_folder, {.interval = std::chrono::hours(1)}, disk);
  pipeline.on_warning({});
  const auto time_of = [](const Event& event) { return seconds(event.second); };
  const SourceOptions options{.disorder = seconds(5), .replays = false};
  const PushSource<Event> a = pipeline.push_source<Event>("a", time_of, options);
  const PushSource<Event> b = pipeline.push_source<Event>("b", time_of, options);
  build(number, a.stream, b.stream);
  b.stream.sink([](const Event& /*event*/) {});
  Driver driver(pipeline);
  driver.drain();
  for (int second = to_end ? 10 : 0; second < (to_end ? 16 : 10); ++second) {
    (second % 2 == 0 ? a : b).pusher.push({second % 3 == 0 ? "x" : "y", second});
    driver.advance(seconds(1));
  }
  to_end ? driver.finish() : driver.stop();
}

}  // namespace tenon::fuzz
