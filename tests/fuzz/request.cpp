// An input is requests to the canvas's server, parted by form feeds. Each is a line such as `GET /api/files`,
// a line for each header, an empty line, and a body. They share a new workspace, which has a.csv and b.csv.

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "fuzz/targets.h"
#include "kafka/connector.h"
#include "serve/api.h"
#include "serve/gate.h"
#include "stores/connector.h"

// The linker takes these in place of the real ones, so that no flow can reach a server.
namespace tenon {
std::unique_ptr<connect::Connector> kafka::make_connector(std::string_view /*name*/,
                                                          const connect::Surroundings& /*surroundings*/) {
  return nullptr;
}
std::unique_ptr<connect::Connector> stores::make_connector(std::string_view /*name*/,
                                                           const connect::Surroundings& /*surroundings*/) {
  return nullptr;
}
}  // namespace tenon

namespace tenon::fuzz {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    require(mkdtemp(path_.data()) != nullptr, "a temporary folder can be made", path_);
    std::ofstream(path_ + "/a.csv") << "id,k,v,ts\n1,x,1.5,2025-01-01 00:00:01\n2,y,,2025-01-01 00:00:09\n";
    std::ofstream(path_ + "/b.csv") << "id,k,v,ts\n1,x,2.5,2025-01-01 00:00:02\n3,z,4,2025-01-01 00:01:00\n";
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "tenon-fuzz-XXXXXX";
};

serve::Request request_of(std::string_view text) {
  std::string_view line = take_until(text, "\n");
  serve::Request request{.method = std::string(take_until(line, " ")),
                         .path = std::string(take_until(line, "?")),
                         .query = std::string(line),
                         .headers = {{"host", "localhost"}}};
  while (!(line = take_until(text, "\n")).empty()) {
    const std::string name(take_until(line, ": "));
    request.headers[name] = line;
  }
  request.body = text;
  return request;
}

// The server's own confinement is under test, and so can't be what keeps a request inside its workspace. A
// name with no slash can't leave it.
bool could_name_folder(const serve::Request& request) {
  std::string names = request.parameter("path");
  for (const std::string& part : request.path_parts()) names += part;
  if (flow::Json::accept(request.body)) names += flow::parse_json(request.body).dump();
  return names.find('/') != std::string::npos;
}

/// It opens nothing.
void check_confinement(const std::string& folder, const std::string& path) {
  if (!connect::is_inside(folder, path)) return;
  const std::string reached = (fs::path(connect::path_inside(folder, path)) / "").lexically_normal();
  require(reached.starts_with(folder), "a path stays inside the workspace", path);
}

/// So that the next request finds the same each time.
void await_run(serve::Api& api, const std::string& id) {
  constexpr int most_looks = 200;
  const auto state = [&] { return flow::parse_json(api.answer({"GET", "/api/runs/" + id}).body)["state"]; };
  for (int look = 0; state() == "running"; ++look) {
    if (look >= most_looks) api.answer({"POST", "/api/runs/" + id + "/stop"});
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

void request_target(std::string_view input) {
  static const serve::Gate gate;
  const TemporaryFolder folder;
  serve::Workspace workspace(folder.path());
  serve::Api api(workspace, {workspace.folder(), [](const std::string& /*name*/) { return std::nullopt; }});
  while (!input.empty()) {
    const serve::Request request = request_of(take_until(input, "\f"));
    try {
      gate.check_token(request);
      require(false, "a request needs the token");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no input can know it.
    }
    try {
      serve::Gate::check_site(request);
      check_confinement(workspace.folder(), request.parameter("path"));
      if (!request.path.starts_with("/api/") || could_name_folder(request)) continue;
      const serve::Response response = api.answer(request);
      if (response.file.is_open()) continue;
      const flow::Json answer = flow::Json::parse(response.body);
      if (answer.contains("id")) await_run(api, answer["id"]);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer.
    }
  }
}

}  // namespace tenon::fuzz
