#include "cli/report_json.h"

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "run/problems.h"

namespace tenon::cli {
namespace {

using Json = nlohmann::ordered_json;

// A file's name, or a bad value, need not be valid UTF-8.
std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Json side_json(const run::SideReport& side) {
  const join::Counts& counts = side.counts;
  return {{"name", side.name},         {"rows", counts.rows},
          {"matched", counts.matched}, {"unmatched", counts.unmatched},
          {"late", counts.late},       {"duplicate", counts.duplicate},
          {"held", counts.held()}};
}

Json join_json(const run::JoinReport& join) {
  Json json = {{"kind", join.kind}, {"emitted", join.emitted}};
  if (join.kind == "aggregate") {
    for (const run::SideReport& branch : join.sides) json["branches"].push_back(side_json(branch));
  } else {
    json["left"] = side_json(join.sides.at(0));
    json["right"] = side_json(join.sides.at(1));
  }
  if (const auto& store = join.store)
    json["store"] = {{"asked", store->asked}, {"cached", store->cached}, {"failed", store->failed}};
  return json;
}

// Two queries may name two streams alike; neither may hide the other's counts.
Json& new_member(Json& object, const std::string& name) {
  std::string key = name;
  for (int copy = 2; object.contains(key); ++copy) key = name + " (" + std::to_string(copy) + ")";
  return object[key];
}

}  // namespace

std::string report_json(const run::Report& report, double seconds) {
  Json json = {{"inputs", Json::object()},
               {"joins", Json::array()},
               {"groups", Json::array()},
               {"outputs", Json::object()},
               {"rejected_results", report.rejected_results},
               {"spilled_bytes", report.spilled_bytes},
               {"seconds", to_microseconds(seconds)},
               {"stages", Json::array()}};
  if (report.checkpoint) json["checkpoint"] = *report.checkpoint;
  for (const run::InputReport& input : report.inputs) {
    new_member(json["inputs"], input.name) = {{"read", input.read}, {"rejected", input.rejected}};
  }
  for (const run::JoinReport& join : report.joins) json["joins"].push_back(join_json(join));
  for (const run::GroupReport& group : report.groups) {
    json["groups"].push_back({{"rows", group.rows},
                              {"late", group.late},
                              {"null_time", group.null_time},
                              {"emitted", group.emitted}});
  }
  for (const run::OutputReport& output : report.outputs) {
    new_member(json["outputs"], output.name.empty() ? "SELECT" : output.name)["written"] = output.written;
  }
  for (const run::StageReport& stage : report.stages) {
    json["stages"].push_back(
        {{"name", stage.name}, {"seconds", to_microseconds(stage.seconds)}, {"serial", stage.serial}});
  }
  return text_of(json, 2) + '\n';
}

std::string log_line(std::string_view level, std::string_view message) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const std::string time =
      run::time_text(Type::timestamptz(3), std::chrono::microseconds(now.time_since_epoch()).count());
  return text_of({{"time", time}, {"level", level}, {"message", message}}, -1) + '\n';
}

std::string ledger_log_line(const run::Report& report, double seconds) {
  Json line = Json::parse(log_line("info", "ledger"));
  line["ledger"] = Json::parse(report_json(report, seconds));
  return text_of(line, -1) + '\n';
}

}  // namespace tenon::cli
