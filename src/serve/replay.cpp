#include "serve/replay.h"

#include "explain/why.h"
#include "serve/refusal.h"

namespace tenon::serve {

flow::Json why_json(const Bench& bench, const flow::Flow& flow, const run::DeadLetter& row,
                    const std::stop_token& stop) {
  constexpr std::size_t most_findings = 100;
  if (row.input.empty())
    throw Refusal(Refusal::Status::unusable,
                  "This row is the result of a group, so it can't be traced to one row of a source.");

  FlowJob replay(bench, flow);
  replay.checked().require_sound();
  replay.job().compile(replay.checked().statements(), {flow.nodes.back().name});
  flow::Json findings = flow::Json::array();
  replay.job().run([&](const plan::Plan& plan) {
    replay.job().files().begin_run(plan, {});
    run::Settings settings = bench.run;
    settings.skip_bad_rows = true;
    settings.stop = stop;
    const explain::InputLine line{row.input, std::stoull(row.place.substr(row.place.rfind(':') + 1))};
    const explain::Why why(plan, {.line = line}, replay.job().connectors(), settings);
    for (const explain::Finding& finding :
         why.report().was_stopped ? std::vector<explain::Finding>() : why.findings()) {
      if (finding.place != row.place || findings.size() == most_findings) continue;
      findings.push_back({{"place", finding.place},
                          {"side", finding.side},
                          {"outcome", finding.outcome},
                          {"reason", finding.reason},
                          {"message", finding.message}});
    }
    return why.report();
  });
  if (findings.empty()) {
    throw Refusal(Refusal::Status::unusable,
                  "The source no longer gives this row: it has changed, or it now starts at a later offset.");
  }
  return {{"findings", findings}};
}

}  // namespace tenon::serve
