#pragma once

#include <stop_token>

#include "serve/flow_store.h"
#include "serve/http_server.h"
#include "serve/runs.h"

namespace tenon::serve {

/// The routes under `/api`, which web/src/api/answers.ts lists. Any thread.
class Api {
 public:
  /// The workspace outlives it.
  Api(Workspace& workspace, Bench bench)
      : workspace_(workspace), flows_(workspace), bench_(std::move(bench)), runs_(bench_) {}

  /// Throws a Refusal or another Error.
  Response answer(const Request& request);
  /// Ends the answers that may take long.
  void close() { closing_.request_stop(); }

 private:
  struct Call;

  flow::Json flows(const Call& call);
  flow::Json files(const Call& call);
  flow::Json examples(const Call& call);
  flow::Json preview(const Call& call);
  flow::Json runs(const Call& call);
  Response download(const std::string& path) const;

  Workspace& workspace_;
  FlowStore flows_;
  const Bench bench_;
  Runs runs_;
  std::stop_source closing_;
};

Response json_response(const flow::Json& body, unsigned status = 200);

}  // namespace tenon::serve
