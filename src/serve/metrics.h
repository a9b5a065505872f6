#pragma once

#include <vector>

#include "job/health.h"
#include "serve/http_server.h"

namespace tenon::serve {

/// Answers `/metrics`, in Prometheus's text format, and `/health`, for all the pipelines of a process.
Response answer_operator(const Request& request, const std::vector<job::Health>& pipelines);

}  // namespace tenon::serve
