#pragma once

#include <string>
#include <vector>

#include "run/status.h"
#include "serve/http_server.h"

namespace tenon::serve {

/// Answers `/metrics`, in Prometheus's text format, and `/health`. `unreachable` names the servers that are
/// out of reach.
Response answer_operator(const Request& request, const run::Status& status,
                         const std::vector<std::string>& unreachable);

}  // namespace tenon::serve
