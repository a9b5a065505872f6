#include "serve/canvas.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "connect/confinement.h"
#include "serve/api.h"
#include "serve/embedded.h"
#include "serve/gate.h"
#include "serve/refusal.h"

namespace tenon::serve {
namespace {

/// Each tab may wait for a few answers at once, and a check or a replay may take seconds.
constexpr std::size_t answering_threads = 16;

std::string content_type_of(std::string_view path) {
  constexpr auto types =
      std::to_array<std::pair<std::string_view, const char*>>({{".html", "text/html; charset=utf-8"},
                                                               {".js", "text/javascript; charset=utf-8"},
                                                               {".css", "text/css; charset=utf-8"},
                                                               {".svg", "image/svg+xml"}});
  const auto* found =
      std::ranges::find_if(types, [path](const auto& type) { return path.ends_with(type.first); });
  return found == types.end() ? "application/octet-stream" : found->second;
}

}  // namespace

class Canvas::State {
 public:
  explicit State(const Settings& settings)
      : workspace(settings.workspace),
        page_folder_(settings.page_folder),
        api_(workspace, {workspace.folder(), settings.variables, settings.run}),
        server_({.port = settings.port, .body_bytes = limits::flow_bytes, .threads = answering_threads},
                [this](const Request& request) { return answer(request); }) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { api_.close(); }

  std::string address() const { return server_.url() + "/?token=" + gate_.token(); }

  std::optional<Response> page_file(const std::string& path) const {
    Response response{.content_type = content_type_of(path)};
    if (!page_folder_.empty()) {
      response.file = Descriptor::open(connect::path_inside(page_folder_ + "/", path), O_RDONLY);
      return response.file.is_open() ? std::optional(std::move(response)) : std::nullopt;
    }
    const auto found = std::ranges::find(embedded_files(), "page/" + path, &EmbeddedFile::path);
    if (found == embedded_files().end()) return std::nullopt;
    response.body = found->bytes;
    return response;
  }

  Workspace workspace;

 private:
  Response answer(const Request& request) {
    const auto failure = [&request](unsigned status, const std::string& message) {
      return request.path.starts_with("/api/") ? json_response({{"error", message}}, status)
                                               : Response{.status = status, .body = message + '\n'};
    };
    Response response;
    try {
      response = route(request);
    } catch (const Refusal& refusal) {
      response = failure(static_cast<unsigned>(refusal.status), refusal.what());
    } catch (const UsageError& error) {
      response = failure(400, error.what());
    } catch (const std::exception& error) {
      response = failure(500, error.what());
    }
    response.headers["Content-Security-Policy"] =
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'";
    // The page's address has the token.
    response.headers["Referrer-Policy"] = "same-origin";
    response.headers["Cache-Control"] = "no-store";
    return response;
  }

  Response route(const Request& request) {
    Gate::check_site(request);
    // The page's scripts and styles are the same for everyone, and are asked for without the token.
    if (!request.path.starts_with("/assets/")) gate_.check_token(request);
    if (request.path.starts_with("/api/")) return api_.answer(request);
    const bool is_index = request.path == "/";
    std::optional<Response> file;
    if (request.method == "GET" && request.path.starts_with('/'))
      file = page_file(is_index ? "index.html" : request.path.substr(1));
    if (!file)
      throw Refusal(Refusal::Status::not_found,
                    is_index ? std::string(no_page_message) : "There is no such page.");
    return std::move(*file);
  }

  const std::string page_folder_;
  const Gate gate_;
  Api api_;
  HttpServer server_;
};

Canvas::Canvas(const Settings& settings) : state_(std::make_unique<State>(settings)) {}

Canvas::~Canvas() = default;

std::string Canvas::address() const { return state_->address(); }
const std::string& Canvas::workspace() const { return state_->workspace.folder(); }
bool Canvas::has_page() const { return state_->page_file("index.html").has_value(); }

}  // namespace tenon::serve
