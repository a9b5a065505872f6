#include "serve/api.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/names.h"
#include "base/percent_encoding.h"
#include "serve/answers.h"
#include "serve/embedded.h"
#include "serve/refusal.h"
#include "serve/timeline.h"

namespace tenon::serve {
namespace {

constexpr std::size_t sample_rows = 100;
constexpr std::string_view examples_folder = "examples/";

[[noreturn]] void no_such_route() { throw Refusal(Refusal::Status::not_found, "There is no such route."); }

const Json& member(const Json& object, const char* name) {
  static const Json none;
  return object.contains(name) ? object[name] : none;
}

std::optional<std::string> text_if_any(const Json& object, const char* name) {
  const Json& value = member(object, name);
  if (!value.is_null() && !value.is_string()) throw UsageError(fmt::format("{} must be text", name));
  return value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
}

std::string text_of(const Json& object, const char* name) {
  const std::optional<std::string> text = text_if_any(object, name);
  if (!text) throw UsageError(fmt::format("the request has no {}", name));
  return *text;
}

flow::Flow flow_of(const Json& body) { return flow::read_flow(member(body, "flow").dump()); }

flow::Flow flow_up_to(const flow::Flow& flow, const std::string& node_id) {
  return flow.up_to(flow.index_of(node_id));
}

/// The part of a flow that leads to a node, with a file as its only destination.
flow::Flow saving(const flow::Flow& whole, const Json& save) {
  flow::Flow flow = flow_up_to(whole, text_of(save, "node"));
  if (flow.nodes.back().kind == flow::NodeKind::destination && flow.nodes.size() > 1) flow.nodes.pop_back();
  flow.nodes.push_back({.id = "#saved",
                        .kind = flow::NodeKind::destination,
                        .name = "#saved",
                        .inputs = {flow.nodes.size() - 1},
                        .settings = {.options = {{"path", {text_of(save, "path")}}}}});
  return flow;
}

/// A request that is well made may still be about a flow that can't do what is asked.
template <class Action>
Json if_usable(Action action) {
  try {
    return action();
  } catch (const Refusal&) {
    throw;
  } catch (const sql::ScriptError& error) {
    throw Refusal(Refusal::Status::unusable, error.diagnostics.front().message);
  } catch (const Error& error) {
    throw Refusal(Refusal::Status::unusable, error.what());
  }
}

}  // namespace

struct Api::Call {
  /// Whether it has this method, and these parts after its first two. `*` is any.
  bool is(std::string_view method, std::initializer_list<std::string_view> rest = {}) const {
    return request.method == method &&
           std::ranges::equal(rest, std::span(parts).subspan(2),
                              [](std::string_view wanted, const std::string& part) {
                                return wanted == "*" || wanted == part;
                              });
  }
  const std::string& subject() const { return parts[2]; }
  Json body() const { return request.body.empty() ? Json::object() : flow::parse_json(request.body); }

  const Request& request;
  std::vector<std::string> parts;
};

Response Api::answer(const Request& request) {
  const Call call{request, request.path_parts()};
  const std::string area = call.parts.size() > 1 ? call.parts[1] : "";
  if (area == "flows") return json_response(flows(call));
  if (area == "files") return json_response(files(call));
  if (area == "examples") return json_response(examples(call));
  if (area == "runs") return json_response(runs(call));
  if (area == "download" && call.is("GET")) return download(request.parameter("path"));
  if (area == "flink" && call.is("POST"))
    return json_response(if_usable([&] { return Json{{"sql", flink_sql(bench_, flow_of(call.body()))}}; }));
  if ((area == "check" || area == "sample" || area == "timeline") && call.is("POST"))
    return json_response(preview(call));
  no_such_route();
}

Json Api::flows(const Call& call) {
  if (call.is("GET")) {
    const auto entry_json = [](const FlowStore::Entry& entry) {
      return Json{{"name", entry.name}, {"modified_ms", entry.modified_ms}};
    };
    return {{"workspace", workspace_.folder()}, {"flows", list_of(flows_.list(), entry_json)}};
  }
  if (call.is("GET", {"*"})) {
    const FlowStore::Stored stored = flows_.load(call.subject());
    return if_usable([&] {
      flow::read_flow(stored.text);
      return Json{{"flow", flow::parse_json(stored.text)},
                  {"revision", stored.revision},
                  {"run", or_null(runs_.latest_of(call.subject()))}};
    });
  }
  const Json body = call.body();
  if (call.is("PUT", {"*"})) {
    // Nothing is stored that could not be opened again.
    const std::string text = member(body, "flow").dump(2) + "\n";
    flow::read_flow(text);
    return {{"revision", flows_.save(call.subject(), text, text_if_any(body, "revision"))}};
  }
  if (call.is("POST", {"*", "rename"})) {
    flows_.rename(call.subject(), text_of(body, "name"), text_of(body, "revision"));
    runs_.rename(call.subject(), text_of(body, "name"));
    return {{"revision", text_of(body, "revision")}};
  }
  if (!call.is("DELETE", {"*"})) no_such_route();
  flows_.remove(call.subject(), text_if_any(body, "revision"));
  // No page could find its run again.
  if (const auto id = runs_.latest_of(call.subject())) runs_.find(*id)->stop();
  runs_.rename(call.subject(), "");
  return Json::object();
}

Json Api::files(const Call& call) {
  const Request& request = call.request;
  if (call.is("GET")) {
    const Workspace::Listing listing = workspace_.list();
    const auto file_json = [](const auto& file) {
      return Json{{"path", file.first}, {"bytes", file.second}};
    };
    return {{"files", list_of(listing.files, file_json)}, {"is_cut", listing.is_cut}};
  }
  if (!call.is("PUT")) no_such_route();
  Workspace::Piece piece{.path = request.parameter("path"),
                         .bytes = request.body,
                         .is_last = request.parameter("last") == "1",
                         .replaces = request.parameter("replace") == "1"};
  const std::string offset = request.parameter("offset");
  const auto [stop, error] = std::from_chars(offset.data(), offset.data() + offset.size(), piece.offset);
  if (error != std::errc() || stop != offset.data() + offset.size())
    throw UsageError("offset must be a count of bytes");
  workspace_.upload(piece);
  return Json::object();
}

Json Api::examples(const Call& call) {
  if (!call.is("GET") && !call.is("POST")) no_such_route();
  Json answer = {{"files", Json::array()}, {"flows", Json::array()}};
  for (const auto& [embedded_path, bytes] : embedded_files()) {
    const std::string path(embedded_path);
    if (path == "flows.json") answer["flows"] = flow::parse_json(bytes);
    if (!path.starts_with(examples_folder)) continue;
    answer["files"].push_back(path);
    if (call.is("POST") && !workspace_.has(path)) workspace_.write(path, bytes);
  }
  for (Json& example : answer["flows"]) {
    const std::string file = example["name"].get<std::string>() + std::string(flow_suffix);
    example["flow"] = flow::parse_json(std::ranges::find(embedded_files(), file, &EmbeddedFile::path)->bytes);
  }
  return answer;
}

Json Api::preview(const Call& call) {
  const Json body = call.body();
  const flow::Flow whole = flow_of(body);
  if (call.parts[1] == "check") {
    const std::optional<std::string> node = text_if_any(body, "node");
    return check_json(FlowJob(bench_, node ? flow_up_to(whole, *node) : whole).checked());
  }
  flow::Flow flow = flow_up_to(whole, text_of(body, "node"));
  if (call.parts[1] == "timeline") return if_usable([&] { return timeline_json(bench_, flow); });
  if (flow.nodes.back().kind == flow::NodeKind::destination && flow.nodes.size() > 1) flow.nodes.pop_back();
  return if_usable([&] {
    FlowJob job(bench_, flow);
    job.checked().require_sound();
    return table_json(
        *job.sample(job.checked().statements(), {flow.nodes.back().name}, sample_rows).begin()->second);
  });
}

Json Api::runs(const Call& call) {
  const Json body = call.body();
  if (call.is("POST")) {
    const Json& save = member(body, "save");
    const flow::Flow flow = save.is_null() ? flow_of(body) : saving(flow_of(body), save);
    const std::string name = save.is_null() ? text_if_any(body, "name").value_or("") : "";
    return if_usable([&] {
      return Json{{"id", runs_.start(name, flow, {member(body, "skip_bad_rows") == true, !save.is_null()})}};
    });
  }
  if (call.parts.size() < 3) no_such_route();
  const std::shared_ptr<FlowRun> run = runs_.find(call.subject());
  if (call.is("GET", {"*"})) return run->status();
  if (call.is("GET", {"*", "rows"})) return run->rows(call.request.parameter("node"));
  if (call.is("GET", {"*", "unmatched"})) return run->unmatched(call.request.parameter("node"));
  if (call.is("POST", {"*", "why"})) {
    if (!member(body, "row").is_number_unsigned()) throw UsageError("row must be the id of an unmatched row");
    return if_usable([&] { return run->why(body["row"].get<std::uint64_t>(), closing_.get_token()); });
  }
  if (!call.is("POST", {"*", "stop"})) no_such_route();
  run->stop();
  return Json::object();
}

// As an attachment of no type, so that no file is ever shown as a page.
Response Api::download(const std::string& path) const {
  const std::string name = percent_encoded(path.substr(path.rfind('/') + 1));
  return {.content_type = "application/octet-stream",
          .headers = {{"Content-Disposition", "attachment; filename*=UTF-8''" + name}},
          .file = workspace_.open(path)};
}

Response json_response(const Json& body, unsigned status) {
  return {status, "application/json", body.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace tenon::serve
