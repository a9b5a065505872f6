#include "job/group.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>

#include "base/names.h"
#include "base/sleep.h"
#include "connect/file_options.h"
#include "job/co_partitioning.h"
#include "job/tenure.h"
#include "kafka/connector.h"

namespace tenon::job {
namespace {

using namespace std::chrono_literals;

/// Time enough for a process that has lost a partition to hear so, before it tries to take it back.
constexpr std::chrono::seconds pause_when_overtaken(1);
constexpr int most_overtakings_in_a_row = 8;
constexpr std::chrono::seconds between_counts(5);

class GuardedConnectors final : public run::Connectors {
 public:
  GuardedConnectors(Connectors& inner, const CoPartitioning& rules, std::int32_t partition)
      : inner_(inner), rules_(rules), partition_(partition) {}

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override {
    return rules_.guard(inner_.open_source(source, wanted), source, partition_);
  }
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& sink, const Schema& schema) override {
    return inner_.open_sink(sink, schema);
  }
  std::unique_ptr<run::Store> open_store(const plan::Lookup& lookup,
                                         const std::vector<bool>& columns) override {
    return inner_.open_store(lookup, columns);
  }

 private:
  Connectors& inner_;
  const CoPartitioning& rules_;
  std::int32_t partition_;
};

const plan::Sink& commit_point_of(const plan::Plan& plan) {
  const auto check = [](const plan::Sink& sink) {
    if (sink.options && !connect::names_files(*sink.options)) return;
    throw UsageError(fmt::format(
        "the processes of a group can't share a file or standard output, so {} must go to a topic or a table",
        sink.options ? "the sink " + printable(sink.name) : "the SELECT"));
  };
  std::ranges::for_each(plan.sinks, check);
  if (plan.dead_letters) check(*plan.dead_letters);
  const auto first = std::ranges::find_if(
      plan.sinks, [](const plan::Sink& sink) { return kafka::names_topics(*sink.options); });
  if (first == plan.sinks.end())
    throw UsageError(
        "a group needs a sink that is a Kafka topic, whose commits say which process has each partition's "
        "state");
  return *first;
}

/// The work on one partition number, on a thread of its own.
class Pipeline {
 public:
  Pipeline(const Job& job, const Group& group, const CoPartitioning& rules, std::int32_t partition)
      : job_(job),
        group_(group),
        rules_(rules),
        partition_(partition),
        outcome_(std::async(std::launch::async, [this] { work(); })) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// What it has done since its last checkpoint is done again by the next owner.
  ~Pipeline() { give_up(); }

  void give_up() { stop_.request_stop(); }
  /// Throws its failure, once.
  bool has_ended() {
    if (outcome_.valid() && outcome_.wait_for(0s) == std::future_status::ready) outcome_.get();
    return !outcome_.valid();
  }

 private:
  void work() {
    for (int overtakings = 0; !stop_.stop_requested();
         sleep_unless_stopped(pause_when_overtaken, stop_.get_token())) {
      Tenure tenure(group_.folder, group_.name, partition_, rules_.partitions());
      has_committed_ = false;
      try {
        return serve(tenure);
      } catch (const Error& error) {
        overtakings = has_committed_ ? 1 : overtakings + 1;
        const bool is_overtaken =
            dynamic_cast<const run::Overtaken*>(&error) != nullptr || tenure.has_been_removed();
        if (stop_.stop_requested() || (is_overtaken && group_.settings.drain.stop_requested())) return;
        if (!is_overtaken || overtakings == most_overtakings_in_a_row) throw;
      }
    }
  }

  void serve(Tenure& tenure) {
    const std::unique_ptr<Job> job =
        job_.for_share({partition_, tenure.id()}, [this](std::string_view label, const std::string& message) {
          group_.tell(label, fmt::format("partition {}: {}", partition_, message));
        });
    Roster::Entry entry(group_.roster, partition_, *job);
    const auto last = kafka::take_over_sink(commit_point_of(job->plan()), tenure.job_name(),
                                            job->surroundings(), stop_.get_token());
    job->keep_checkpoints(tenure.begin(last), group_.checkpoint_every_ns,
                          group_.rebuilds ? Job::Rebuilding::if_changed : Job::Rebuilding::never);
    const run::Report report = job->run([&](const plan::Plan& plan) {
      job->files().begin_run(plan, {});
      // One partition can't start over with wider types than the others have.
      job->surroundings().note_delivery();
      GuardedConnectors connectors(job->connectors(), rules_, partition_);
      return run::execute(plan, connectors, settings_for(*job, tenure, entry.board()));
    });
    if (!report.was_stopped || report.was_drained) group_.on_report(partition_, report);
  }

  // One process may come to hold all the partitions.
  run::Settings settings_for(Job& job, Tenure& tenure, run::StatusBoard* board) {
    const auto partitions = static_cast<std::size_t>(rules_.partitions());
    run::Settings settings = group_.settings;
    settings.threads = std::max<std::size_t>(settings.threads / partitions, 1);
    settings.memory_bytes /= partitions;
    settings.status = board;
    settings.stop = stop_.get_token();
    settings.on_warning = [&job](const std::string& warning) { job.warn(warning); };
    settings.checkpointing = job.checkpointing();
    settings.checkpointing.value().on_commit = [this, &tenure] {
      has_committed_ = true;
      tenure.remove_forerunners();
    };
    return settings;
  }

  const Job& job_;
  const Group& group_;
  const CoPartitioning& rules_;
  const std::int32_t partition_;
  std::stop_source stop_;
  std::atomic<bool> has_committed_ = false;
  /// Last, so that its thread ends first.
  std::future<void> outcome_;
};

}  // namespace

void run_in_group(Job& job, const Group& group) {
  commit_point_of(job.plan());
  CoPartitioning rules(job.plan(), job.surroundings());
  kafka::Membership membership(rules.leading_stream(), group.name, job.surroundings());
  std::map<std::int32_t, Pipeline> pipelines;
  std::set<std::int32_t> held;
  auto counted_at = std::chrono::steady_clock::now();
  while (true) {
    const std::set<std::int32_t>& own = membership.poll(50ms);
    const bool is_leaving = group.settings.drain.stop_requested();
    if (std::chrono::steady_clock::now() - counted_at > between_counts ||
        (!own.empty() && *own.rbegin() >= rules.partitions())) {
      rules.check_counts();
      counted_at = std::chrono::steady_clock::now();
    }
    if (own != held && !is_leaving) {
      held = own;
      group.tell("note", held.empty()
                             ? std::string("this process holds no partition")
                             : fmt::format("this process holds {} of {}: {}", held.size(),
                                           counted(rules.partitions(), "partition"), fmt::join(held, ", ")));
      for (auto& [partition, pipeline] : pipelines) {
        if (!held.contains(partition)) pipeline.give_up();
      }
      std::erase_if(pipelines, [&held](const auto& entry) { return !held.contains(entry.first); });
      for (const std::int32_t partition : held)
        pipelines.try_emplace(partition, job, group, rules, partition);
    }
    bool have_all_ended = is_leaving || !pipelines.empty();
    for (auto& [partition, pipeline] : pipelines) have_all_ended &= pipeline.has_ended();
    if (have_all_ended) return;
  }
}

}  // namespace tenon::job
