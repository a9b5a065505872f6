#include "run/engine.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "run/checkpoints.h"
#include "run/scheduler.h"

namespace tenon::run {
namespace {

// A kernel is about a quarter of the work, so one shard keeps up with two or three threads.
std::size_t shards_for(const Settings& settings) {
  constexpr std::size_t most_shards = 16;
  return settings.shards != 0 ? settings.shards
                              : std::clamp<std::size_t>(settings.threads / 2, 1, most_shards);
}

// Each block is a step, which costs most where cores share no cache. So it takes half of a core's own.
std::size_t block_bytes_for(const plan::Plan& plan) {
  // The block in which a LIMIT ends is checked to its end, and what that finds must not go by the machine.
  const auto is_limit = [](const plan::Node& node) { return std::holds_alternative<plan::Limit>(node.step); };
  if (std::ranges::any_of(plan.nodes, is_limit)) return limits::block_bytes;
  // It is 0 or -1 where the system does not know.
  static const auto cache_bytes = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L));
  return std::clamp(cache_bytes / 2, limits::block_bytes, limits::largest_block_bytes);
}

/// Its commit uses the sinks and the inputs, and so must end before they go.
struct Abandons {
  ~Abandons() {
    if (checkpoints != nullptr) checkpoints->abandon();
  }

  Checkpoints* checkpoints;
};

Report run_plan(const plan::Plan& plan, Connectors& connectors, const Settings& settings,
                Checkpoints* checkpoints) {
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

  state::ScratchShelf temporary_files;
  state::Shelf& scratch = settings.scratch != nullptr ? *settings.scratch : temporary_files;
  Storage storage{MemoryBudget(settings.memory_bytes),
                  checkpoints != nullptr ? *settings.checkpointing->folder : scratch, scratch,
                  settings.spilling, checkpoints != nullptr};
  Problems problems(plan, settings, letters.get());
  Graph graph(plan, sinks, connectors, problems, storage, shards_for(settings));
  if (checkpoints != nullptr) checkpoints->choose(graph, problems);
  Reader reader(block_bytes_for(plan));
  Sequencer sequencer(plan, graph, connectors, reader, problems, settings,
                      checkpoints != nullptr ? checkpoints->resuming() : Sequencer::Resuming{});
  const Abandons abandons{checkpoints};
  if (checkpoints != nullptr) checkpoints->begin(sequencer, reader);

  Report report;
  if (checkpoints == nullptr || !checkpoints->is_complete()) {
    Scheduler scheduler(graph, sequencer, reader, problems, settings, checkpoints);
    scheduler.run();
    scheduler.report(report);
  }
  sequencer.report(report);
  problems.report(report);
  for (const Graph::Vertex& vertex : graph.vertices()) {
    if (vertex.op) vertex.op->report(report);
  }
  std::ranges::stable_sort(report.joins, {}, &JoinReport::number);
  report.spilled_bytes = storage.spilled_bytes;
  if (report.was_stopped && !report.was_drained) return report;
  if (checkpoints != nullptr) checkpoints->finish(report);
  if (report.was_stopped && !report.was_drained) return report;

  std::ranges::for_each(all_sinks, &Sink::prepare);
  if (settings.before_commit) settings.before_commit(report);
  std::ranges::for_each(all_sinks, &Sink::commit);
  // A LIMIT may have ended the run with blocks that were read and not joined.
  if (sequencer.has_given_all() && settings.commits_inputs && checkpoints == nullptr) reader.commit();
  return report;
}

}  // namespace

std::int64_t steady_now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Report execute(const plan::Plan& plan, Connectors& connectors, const Settings& settings) {
  if (!settings.checkpointing) return run_plan(plan, connectors, settings, nullptr);
  try {
    Checkpoints checkpoints(plan, connectors, settings);
    return run_plan(plan, checkpoints, settings, &checkpoints);
  } catch (const Damaged& damage) {
    throw settings.checkpointing->folder->refusal(damage);
  }
}

}  // namespace tenon::run
