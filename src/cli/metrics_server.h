#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cli/arguments.h"
#include "job/health.h"
#include "serve/http_server.h"

namespace tenon::cli {

/// Null without `--metrics`. `look` is called on the server's threads.
std::unique_ptr<serve::HttpServer> serve_metrics(const Arguments& arguments,
                                                 std::function<std::vector<job::Health>()> look);

}  // namespace tenon::cli
