#include "run/engine.h"

#include <algorithm>
#include <chrono>

#include "run/scheduler.h"

namespace tenon::run {
namespace {

// A kernel is about a quarter of the work, so one shard keeps up with two or three threads.
std::size_t shards_for(const Settings& settings) {
  constexpr std::size_t most_shards = 16;
  return settings.shards != 0 ? settings.shards
                              : std::clamp<std::size_t>(settings.threads / 2, 1, most_shards);
}

}  // namespace

std::int64_t steady_now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Report execute(const plan::Plan& plan, Connectors& connectors, const Settings& settings) {
  std::vector<std::unique_ptr<Sink>> sinks;
  sinks.reserve(plan.sinks.size());
  for (const plan::Sink& sink : plan.sinks)
    sinks.push_back(connectors.open_sink(sink, plan.nodes[sink.input].schema));

  const auto letters =
      plan.dead_letters ? std::make_unique<LetterSink>(*plan.dead_letters, connectors) : nullptr;
  std::vector<Sink*> all_sinks;
  for (const auto& sink : sinks) all_sinks.push_back(sink.get());
  if (letters) all_sinks.push_back(&letters->sink());
  const std::stop_callback on_stop(settings.stop,
                                   [&all_sinks] { std::ranges::for_each(all_sinks, &Sink::interrupt); });

  Problems problems(plan, settings, letters.get());
  Graph graph(plan, sinks, connectors, problems, shards_for(settings));
  Reader reader(settings.block_bytes);
  Sequencer sequencer(plan, graph, connectors, reader, problems, settings);
  Scheduler scheduler(graph, sequencer, reader, problems, settings);
  scheduler.run();

  Report report;
  sequencer.report(report);
  problems.report(report);
  for (const Graph::Vertex& vertex : graph.vertices()) {
    if (vertex.stateful) vertex.stateful->report(report);
  }
  std::ranges::stable_sort(report.joins, {}, &JoinReport::number);
  scheduler.report(report);
  if (report.was_stopped && !report.was_drained) return report;

  std::ranges::for_each(all_sinks, &Sink::prepare);
  if (settings.before_commit) settings.before_commit(report);
  std::ranges::for_each(all_sinks, &Sink::commit);
  // A LIMIT may have ended the run with blocks that were read and not joined.
  if (sequencer.has_given_all() && settings.commits_inputs) reader.commit();
  return report;
}

}  // namespace tenon::run
