#pragma once

#include <mutex>
#include <set>
#include <string>

#include "connect/file_connectors.h"
#include "run/report.h"
#include "sql/compile.h"

namespace tenon::job {

/// One script over files, for any front end: its plan, and what to do when the files turn out to need
/// another.
class Job {
 public:
  /// `label` is `note` or `warning`. It is called by one thread at a time, and once for each message.
  using Tell = std::function<void(std::string_view label, const std::string& message)>;

  /// Checks and plans the script. The job sets the connectors' `on_warning`.
  Job(std::string text, sql::Environment environment, connect::FileConnectors::Settings files, Tell tell);

  plan::Plan& plan() { return plan_; }
  connect::FileConnectors& connectors() { return connectors_; }
  /// Any thread.
  void warn(const std::string& message) { tell_once("warning", message); }

  /// Has `attempt` run the plan. If a type that was inferred is too narrow, and no result has left, it plans
  /// again and has that plan run.
  run::Report run(FunctionRef<run::Report(const plan::Plan&)> attempt);

 private:
  void plan_again(const Error& cause);
  bool has_tried(const plan::Retype& retype) const;
  void tell_once(std::string_view label, const std::string& message);

  const std::string text_;
  sql::Environment environment_;
  const Tell tell_;
  std::mutex telling_;
  std::set<std::string> told_;
  connect::FileConnectors connectors_;
  plan::Plan plan_;
};

}  // namespace tenon::job
