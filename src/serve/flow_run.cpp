#include "serve/flow_run.h"

#include <algorithm>

#include "connect/file_options.h"
#include "connect/option_values.h"
#include "explain/plan_text.h"
#include "explain/survey.h"
#include "serve/answers.h"
#include "serve/flow_plan.h"
#include "serve/refusal.h"
#include "serve/replay.h"

namespace tenon::serve {
namespace {

using flow::NodeKind;

constexpr std::size_t shown_rows = 1000;
constexpr std::size_t shown_unmatched = 200;
constexpr std::size_t shown_record_bytes = 10'000;
constexpr std::size_t most_messages = 100;

Json join_json(const run::JoinReport& join) {
  const auto side_json = [](const run::SideReport& side) {
    const join::Counts& counts = side.counts;
    return Json{{"name", side.name},         {"rows", counts.rows},
                {"matched", counts.matched}, {"unmatched", counts.unmatched},
                {"late", counts.late},       {"duplicate", counts.duplicate},
                {"held", counts.held()}};
  };
  return {{"kind", join.kind}, {"emitted", join.emitted}, {"sides", list_of(join.sides, side_json)}};
}

/// The board lags a little, so the report has the last word.
run::Status final_status(const run::Report& report) {
  run::Status status{.steps = {{0, {.report = report}}}};
  for (const run::InputReport& input : report.inputs) status.inputs.push_back({input});
  return status;
}

}  // namespace

FlowRun::FlowRun(const Bench& bench, flow::Flow flow, Options options)
    : bench_(bench),
      options_(options),
      job_(bench, std::move(flow),
           [this](std::string_view label, const std::string& message) { tell(label, message); }) {
  job_.checked().require_sound();
  job_.job().compile(job_.checked().statements(), names_to_tap(job_.checked()));
  is_endless_ = job_.job().plan().is_endless();
}

void FlowRun::begin() {
  thread_ = std::jthread([this] { run_to_end(); });
}

FlowRun::~FlowRun() { stop_.request_stop(); }

bool FlowRun::is_running() const {
  const std::scoped_lock lock(mutex_);
  return !end_;
}

void FlowRun::stop() {
  if (!is_endless_ || !drain_.request_stop()) stop_.request_stop();
}

void FlowRun::run_to_end() {
  std::optional<run::Report> report;
  std::optional<std::string> error;
  try {
    for (const std::string& warning : explain::describe(job_.job().plan()).warnings) tell("warning", warning);
    report = job_.job().run([this](const plan::Plan& plan) { return attempt(plan); });
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  const std::scoped_lock lock(mutex_);
  report_ = std::move(report);
  error_ = std::move(error);
  end_ = std::chrono::steady_clock::now();
}

run::Report FlowRun::attempt(const plan::Plan& plan) {
  job_.job().files().begin_run(plan, {});
  const Taps taps = make_taps(plan, {.most_rows = shown_rows, .keeps_latest = is_endless_});
  {
    const std::scoped_lock lock(mutex_);
    taps_ = taps;
    join_nodes_ = nodes_of_joins(plan, flow());
    unmatched_.clear();
  }
  explain::Survey survey(plan);
  run::Settings settings = bench_.run;
  settings.skip_bad_rows = options_.skips_bad_rows;
  settings.commits_inputs = !options_.is_copy;
  settings.on_warning = [this](const std::string& warning) { job_.job().warn(warning); };
  settings.stop = stop_.get_token();
  settings.drain = drain_.get_token();
  settings.status = &board_;
  settings.on_unmatched = [this](const run::UnmatchedRow& row) { note_unmatched(row); };
  if (!is_endless_) settings.most_unmatched = shown_unmatched;
  settings.witness = &survey;
  run::Report report = run_with_taps(plan, job_.job().connectors(), taps, settings);
  if (report.was_stopped) return report;
  for (const std::string& warning : survey.warnings(report)) tell("warning", warning);
  return report;
}

void FlowRun::tell(std::string_view label, const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (messages_.size() == most_messages) messages_.erase(messages_.begin());
  messages_.emplace_back(label, message);
}

void FlowRun::note_unmatched(const run::UnmatchedRow& row) {
  const std::scoped_lock lock(mutex_);
  std::deque<Unmatched>& kept = unmatched_[{row.join, row.side}];
  if (kept.size() == shown_unmatched && !is_endless_) return;
  if (kept.size() == shown_unmatched) kept.pop_front();
  std::string& record = kept.emplace_back(Unmatched{++unmatched_count_, row}).row.row.row;
  if (record.size() > shown_record_bytes) record = R"("This row is too long to show.")";
}

std::shared_ptr<Tap> FlowRun::tap_of(std::size_t node) const {
  const flow::Node& own = flow().nodes[node];
  if (own.kind == NodeKind::destination) return tap_of(own.inputs[0].value());
  const auto found = taps_.find(own.name);
  return found == taps_.end() ? nullptr : found->second;
}

Json FlowRun::node_status(std::size_t node, const run::Status& status) const {
  const flow::Node& own = flow().nodes[node];
  const std::shared_ptr<Tap> tap = tap_of(node);
  Json answer = {{"rows", tap->count()},   {"watermark", or_null(tap->watermark())},
                 {"rejected", 0},          {"holds_time_back", Json::array()},
                 {"joins", Json::array()}, {"file", nullptr}};
  for (const run::InputStatus& input : status.inputs) {
    if (input.counts.name != own.name) continue;
    answer["rejected"] = input.counts.rejected;
    for (const run::PartitionStatus& partition : input.partitions) {
      if (partition.holds_time_back && !end_) answer["holds_time_back"].push_back(partition.name);
    }
  }
  for (const auto& [vertex, step] : status.steps) {
    for (const run::JoinReport& join : step.report.joins) {
      const auto owner = join_nodes_.find(join.number);
      if (owner != join_nodes_.end() && owner->second == node) answer["joins"].push_back(join_json(join));
    }
  }
  const bool is_written =
      (report_ && (!report_->was_stopped || report_->was_drained)) || (is_endless_ && tap->count() > 0);
  if (own.kind == NodeKind::destination && is_written && connect::names_files(own.settings.options)) {
    if (const plan::Option* path = connect::find_option(own.settings.options, "path"))
      answer["file"] = path->values.front();
  }
  return answer;
}

const char* FlowRun::state() const {
  if (!end_) return "running";
  if (!report_) return "failed";
  return report_->was_stopped ? "stopped" : "done";
}

Json FlowRun::status() const {
  const run::Status posted = board_.read();
  const std::scoped_lock lock(mutex_);
  const run::Status status = report_ ? final_status(*report_) : posted;
  Json nodes = Json::object();
  for (std::size_t node = 0; node < flow().nodes.size(); ++node) {
    if (tap_of(node)) nodes[flow().nodes[node].id] = node_status(node, status);
  }
  Json progress;
  if (const auto [read, all] =
          is_endless_ ? connect::FileConnectors::Progress() : job_.job().files().progress();
      all > 0U)
    progress = std::min(1.0, static_cast<double>(read) / static_cast<double>(all.value()));
  const auto message_json = [](const auto& message) {
    return Json{{"label", message.first}, {"text", message.second}};
  };
  return {{"state", state()},
          {"error", or_null(error_)},
          {"seconds",
           std::chrono::duration<double>(end_.value_or(std::chrono::steady_clock::now()) - start_).count()},
          {"progress", progress},
          {"is_endless", is_endless_},
          {"messages", list_of(messages_, message_json)},
          {"nodes", nodes}};
}

Json FlowRun::rows(const std::string& node_id) const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Tap> tap = tap_of(flow().index_of(node_id));
  lock.unlock();
  return tap ? table_json(*tap) : table_json(Tap({}, {}));
}

Json FlowRun::unmatched(const std::string& node_id) const {
  const std::size_t node = flow().index_of(node_id);
  const std::scoped_lock lock(mutex_);
  Json rows = Json::array();
  for (const auto& [place, kept] : unmatched_) {
    if (join_nodes_.at(place.first) != node) continue;
    for (const auto& [id, decision] : kept) {
      const run::DeadLetter& row = decision.row;
      rows.push_back({{"id", id},
                      {"side", decision.side},
                      {"place", row.input.empty() ? "" : row.place},
                      {"reason", row.reason},
                      {"row", row.row}});
    }
  }
  return {{"rows", rows}};
}

Json FlowRun::why(std::uint64_t row_id, const std::stop_token& stop) const {
  std::optional<run::UnmatchedRow> decision;
  std::unique_lock lock(mutex_);
  for (const auto& [place, kept] : unmatched_) {
    if (const auto found = std::ranges::find(kept, row_id, &Unmatched::id); found != kept.end())
      decision = found->row;
  }
  if (!decision) throw Refusal(Refusal::Status::not_found, "Later rows have taken this row's place.");
  const std::size_t node = join_nodes_.at(decision->join);
  lock.unlock();
  return why_json(bench_, flow().up_to(node), decision->row, stop);
}

}  // namespace tenon::serve
