#pragma once

#include <fmt/core.h>

#include <deque>
#include <filesystem>
#include <random>

#include "pipeline/memory_disk.h"
#include "pipeline/support.h"

namespace tenon::test {

namespace fs = std::filesystem;

inline std::string text_of(const Report& report) {
  std::string text = report.is_complete ? "complete\n" : "incomplete\n";
  for (const NodeReport& node : report.nodes) {
    text += fmt::format("{}: {} {} {} {}", node.name, node.received, node.emitted, node.failed, node.retries);
    for (const Counts& side : node.sides)
      text +=
          fmt::format(", {} {} {} {} {}", side.rows, side.matched, side.unmatched, side.late, side.duplicate);
    text += '\n';
  }
  return text;
}

/// The nth has about the time n. Some are late, and a few far ahead.
inline Events events(const std::string& prefix, int count, int keys = 4) {
  std::minstd_rand random(static_cast<unsigned char>(prefix[0]));
  Events made;
  for (int i = 0; i < count; ++i) {
    const auto draw = [&random](int choices) { return static_cast<int>(random() % choices); };
    made.push_back({draw(keys), prefix + std::to_string(i), seconds(i - draw(5) + (i % 11 == 7 ? 30 : 0))});
  }
  return made;
}

inline std::string long_key(const Event& event) { return "key " + std::to_string(event.key); }

/// What a job's pipeline is made from.
struct Parts {
  Keyed<Event, std::string> left() const { return a.key_by(long_key); }
  Keyed<Event, std::string> right() const { return b.key_by(long_key); }
  void print(const Stream<std::string>& lines) const { collect(lines, out); }
  void print_batches(const Stream<Event>& stream, const BatchOptions& options) const {
    print(stream.batch(options).map([](const Events& batch) {
      return fmt::format("{} to {}: {}", batch.front().name, batch.back().name, batch.size());
    }));
  }

  Stream<Event> a;
  Stream<Event> b;
  Lines& out;
  /// What a store has still to answer: one with each move.
  std::deque<std::pair<int, Reply<Event>>>& questions;
};

template <class A>
void print_windows(const Parts& parts, const Windows& windows, const A& empty) {
  parts.print(parts.a.merge(parts.b)
                  .key_by(long_key)
                  .aggregate(windows, empty)
                  .batch({.size = 3})
                  .unbatch()
                  .map([](const auto& group) {
                    return fmt::format("{} {} {}", group.window.start.time_since_epoch() / seconds(1),
                                       group.key, testing::PrintToString(group.value));
                  }));
}

inline Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

/// The numbers that a run gives, from a source that the test adds, until it is stopped.
struct Numbers {
  explicit Numbers(MemoryDisk& disk) { disk.take_checkpoints_of(pipeline, seconds(10)); }

  Pusher<int> pushed(const SourceOptions& options) {
    const PushSource<int> source = pipeline.push_source<int>("numbers", options);
    collect(source.stream, out);
    return source.pusher;
  }
  void run_over(std::vector<int> numbers) {
    collect(pipeline.source("numbers", std::move(numbers)), out);
    pipeline.run();
  }

  Pipeline pipeline;
  std::vector<int> out;
};

class Folder : public testing::Test {
 public:
  Folder() {
    path_ = testing::TempDir() + "tenon-checkpoint-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("no folder for the test");
  }
  ~Folder() override { fs::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace tenon::test
