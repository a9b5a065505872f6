#include "serve/metrics.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/utf8.h"

namespace tenon::serve {
namespace {

using Json = nlohmann::ordered_json;
using Labels = std::vector<std::pair<std::string_view, std::string>>;

struct Metric {
  std::string_view name;
  std::string_view help;
};

/// The samples of one metric must stand together, under its description.
class Exposition {
 public:
  /// For all the samples that follow.
  void set_pipeline(std::optional<std::int32_t> partition) { pipeline_ = partition; }

  template <class Number>
  void add(const Metric& metric, Labels labels, Number value) {
    if (pipeline_) labels.emplace_back("pipeline", std::to_string(*pipeline_));
    std::string& text = families_[metric.name];
    if (text.empty()) {
      text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help,
                         metric.name.ends_with("_total") ? "counter" : "gauge");
    }
    // Two streams of a script may have one name.
    std::string series = fmt::format("{}{}", metric.name, label_text(labels));
    if (const int copy = ++copies_[series]; copy > 1) {
      labels.emplace_back("copy", std::to_string(copy));
      series = fmt::format("{}{}", metric.name, label_text(labels));
    }
    text += fmt::format("{} {}\n", series, +value);
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family;
    return all;
  }

 private:
  static std::string label_text(const Labels& labels) {
    std::string text;
    for (const auto& [name, value] : labels) {
      text += fmt::format("{}{}=\"", text.empty() ? '{' : ',', name);
      for (const char c : replace_invalid_utf8(value)) {
        if (c == '\\' || c == '"' || c == '\n') text += '\\';
        text += c == '\n' ? 'n' : c;
      }
      text += '"';
    }
    return text.empty() ? text : text + '}';
  }

  std::map<std::string_view, std::string> families_;
  std::map<std::string, int> copies_;
  std::optional<std::int32_t> pipeline_;
};

double seconds_of(Int128 ns) {
  const Int128 whole = ns / ns_per_second;
  return static_cast<double>(whole) + (static_cast<double>(ns % ns_per_second) / 1e9);
}

void add_input(Exposition& out, const run::InputStatus& input) {
  const Labels labels = {{"input", input.counts.name}};
  out.add({"tenon_input_rows_total", "Rows read, bad ones too."}, labels, input.counts.read);
  out.add({"tenon_input_rejected_total", "Bad rows."}, labels, input.counts.rejected);
  if (input.watermark_ns)
    out.add({"tenon_input_watermark_seconds", "The input's watermark, as Unix time."}, labels,
            seconds_of(*input.watermark_ns));
  for (const run::PartitionStatus& partition : input.partitions) {
    const Labels own = {labels[0], {"partition", partition.name}};
    if (partition.watermark_ns)
      out.add({"tenon_partition_watermark_seconds", "The partition's watermark, as Unix time."}, own,
              seconds_of(*partition.watermark_ns));
    if (partition.health.lag)
      out.add({"tenon_partition_lag", "Messages of a topic, or bytes of a file, that have not been read."},
              own, *partition.health.lag);
    out.add({"tenon_partition_caught_up", "1 while it has nothing more to read."}, own,
            partition.is_caught_up);
    out.add({"tenon_partition_idle", "1 while it is left out of the watermark."}, own, partition.is_idle);
    out.add({"tenon_partition_connected", "0 while its server is out of reach."}, own,
            partition.health.is_connected);
    out.add({"tenon_partition_holds_time_back", "1 if its watermark is the least of a join's."}, own,
            partition.holds_time_back);
  }
}

void add_join(Exposition& out, const run::JoinReport& join) {
  const Labels labels = {{"join", std::to_string(join.number + 1)}, {"kind", join.kind}};
  out.add({"tenon_join_results_total", "Results, before WHERE."}, labels, join.emitted);
  for (const auto& [name, counts] : join.sides) {
    const Labels side = {labels[0], labels[1], {"side", name}};
    out.add({"tenon_join_rows_total", "Rows that have come to a side of a join."}, side, counts.rows);
    out.add({"tenon_join_matched_total", "Rows that have matched."}, side, counts.matched);
    out.add({"tenon_join_unmatched_total", "Rows that were released with no match."}, side, counts.unmatched);
    out.add({"tenon_join_late_total", "Late rows."}, side, counts.late);
    out.add({"tenon_join_duplicate_total", "Duplicates of a ONE TO ONE join."}, side, counts.duplicate);
    out.add({"tenon_join_held", "Rows that may still match."}, side, counts.held());
  }
}

void add_step(Exposition& out, const run::StepStatus& step) {
  for (const run::JoinReport& join : step.report.joins) add_join(out, join);
  for (const run::GroupReport& group : step.report.groups) {
    const Labels labels = {{"step", step.name}};
    out.add({"tenon_group_rows_total", "Rows that have come to a windowed GROUP BY."}, labels, group.rows);
    out.add({"tenon_group_late_total", "Those that were late."}, labels, group.late);
  }
  for (const run::OutputReport& output : step.report.outputs)
    out.add({"tenon_output_rows_total", "Rows given to a sink."},
            {{"output", output.name.empty() ? "SELECT" : output.name}}, output.written);
  if (step.report.outputs.empty())
    out.add({"tenon_state_bytes", "What a step keeps."}, {{"step", step.name}}, step.state_bytes);
}

void add_pipeline(Exposition& out, const run::Status& status) {
  for (const run::InputStatus& input : status.inputs) add_input(out, input);
  for (const auto& [vertex, step] : status.steps) add_step(out, step);
  out.add({"tenon_spilled_bytes_total", "What has gone to disk for lack of memory."}, {},
          status.spilled_bytes);
  if (!status.checkpoint) return;
  out.add({"tenon_checkpoint_number", "Of the last checkpoint."}, {}, status.checkpoint->number);
  out.add({"tenon_checkpoint_time_seconds", "When it was committed, as Unix time."}, {},
          seconds_of(std::chrono::nanoseconds(status.checkpoint->committed_at.time_since_epoch()).count()));
}

void add_process(Exposition& out) {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  out.add({"process_cpu_seconds_total", "Processor time."}, {},
          seconds_of((Int128{used.tv_sec} * ns_per_second) + used.tv_nsec));
  std::int64_t pages = 0;
  if (std::ifstream("/proc/self/statm") >> pages >> pages)
    out.add({"process_resident_memory_bytes", "Memory in use."}, {}, pages * sysconf(_SC_PAGESIZE));
}

Response health(const std::vector<job::Health>& pipelines, const std::set<std::string>& unreachable) {
  Json json = {{"status", unreachable.empty() ? "ok" : "degraded"},
               {"unreachable", unreachable},
               {"holding_time_back", Json::array()}};
  for (const job::Health& pipeline : pipelines) {
    for (const run::InputStatus& input : pipeline.status.inputs) {
      for (const run::PartitionStatus& partition : input.partitions) {
        if (partition.holds_time_back)
          json["holding_time_back"].push_back({{"input", input.counts.name}, {"partition", partition.name}});
      }
    }
  }
  return {unreachable.empty() ? 200U : 503U, "application/json",
          json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

}  // namespace

Response answer_operator(const Request& request, const std::vector<job::Health>& pipelines) {
  std::set<std::string> unreachable;
  for (const job::Health& pipeline : pipelines)
    unreachable.insert(pipeline.unreachable.begin(), pipeline.unreachable.end());
  if (request.method != "GET")
    return {.status = 405, .body = "Only GET is answered.\n", .headers = {{"Allow", "GET, HEAD"}}};
  if (request.path == "/health") return health(pipelines, unreachable);
  if (request.path != "/metrics") return {.status = 404, .body = "The routes are /metrics and /health.\n"};
  Exposition out;
  for (const job::Health& pipeline : pipelines) {
    out.set_pipeline(pipeline.partition);
    add_pipeline(out, pipeline.status);
  }
  out.set_pipeline(std::nullopt);
  out.add({"tenon_unreachable_servers", "Brokers and databases that are out of reach."}, {},
          unreachable.size());
  add_process(out);
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = out.text()};
}

}  // namespace tenon::serve
