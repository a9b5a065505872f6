#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "flow/check.h"
#include "job/job.h"
#include "run/engine.h"
#include "serve/tap.h"

namespace tenon::serve {

/// What every job of the canvas runs with.
struct Bench {
  /// The workspace, with a slash at its end.
  std::string folder;
  sql::Variables variables;
  run::Settings run;
};

/// A flow that has been checked within the workspace, and the job that can run it once.
class FlowJob {
 public:
  FlowJob(const Bench& bench, flow::Flow flow, job::Job::Tell tell = {});

  const flow::CheckedFlow& checked() const { return checked_; }
  job::Job& job() { return job_; }

  /// The first rows of the named nodes, which the statements create: those that come within a few seconds.
  Taps sample(const std::string& statements, const std::vector<std::string>& names, std::size_t rows);

 private:
  const Bench& bench_;
  job::Job job_;
  flow::CheckedFlow checked_;
};

/// Runs a plan that has a tap for each of its sinks that `is_tap`.
run::Report run_with_taps(const plan::Plan& plan, run::Connectors& connectors, const Taps& taps,
                          const run::Settings& settings);
Taps make_taps(const plan::Plan& plan, const Tap::Settings& settings);

/// Throws a UsageError if the flow has a problem, or Flink would give it another meaning.
std::string flink_sql(const Bench& bench, flow::Flow flow);

}  // namespace tenon::serve
