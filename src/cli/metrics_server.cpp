#include "cli/metrics_server.h"

#include <fmt/core.h>

#include "cli/messages.h"
#include "serve/metrics.h"

namespace tenon::cli {

std::unique_ptr<serve::HttpServer> serve_metrics(const Arguments& arguments,
                                                 std::function<std::vector<job::Health>()> look) {
  if (!arguments.metrics) return nullptr;
  auto server = std::make_unique<serve::HttpServer>(
      serve::HttpServer::Settings{arguments.metrics->first, arguments.metrics->second},
      [own = std::move(look)](const serve::Request& request) {
        return serve::answer_operator(request, own());
      });
  tell("note", fmt::format("metrics are at {0}/metrics, and health at {0}/health", server->url()));
  return server;
}

}  // namespace tenon::cli
