#pragma once

#include <mutex>
#include <set>
#include <string>

#include "connect/file_connectors.h"
#include "job/job_note.h"
#include "job/router.h"
#include "run/engine.h"
#include "sql/compile.h"

namespace tenon::job {

/// One script, for any front end: its plan, and what to do when its files turn out to need
/// another.
class Job {
 public:
  /// `label` is `note` or `warning`. It is called by one thread at a time, and once for each message.
  using Tell = std::function<void(std::string_view label, const std::string& message)>;

  /// The job sets the connectors' `on_warning`.
  Job(sql::Environment environment, const connect::FileConnectors::Settings& files, Tell tell,
      std::optional<connect::Share> share = std::nullopt);
  /// The same script, compiled for one pipeline of a group. Any thread.
  std::unique_ptr<Job> for_share(connect::Share share, Tell tell) const;

  /// Checks and plans the script, once. `taps` are as in the Environment.
  void compile(std::string text, std::vector<std::string> taps = {});

  const sql::Environment& environment() const { return environment_; }
  plan::Plan& plan() { return plan_; }
  connect::FileConnectors& files() { return files_; }
  /// For the files, and all else that a script may name.
  connect::Connector& connectors() { return connectors_; }
  const connect::Surroundings& surroundings() const { return connectors_.surroundings(); }
  /// The servers that are out of reach at this moment. Any thread.
  std::vector<std::string> unreachable() const;
  /// Any thread.
  void warn(const std::string& message) { tell_once("warning", message); }

  enum class Rebuilding : std::uint8_t { never, always, if_changed };
  /// After `compile`: plans as the run that left the folder's checkpoint did.
  void keep_checkpoints(std::unique_ptr<state::CheckpointFolder> folder, std::int64_t every_ns,
                        Rebuilding rebuilding);
  /// For the attempt that is under way, if it has checkpoints.
  const std::optional<run::Checkpointing>& checkpointing() const { return checkpointing_; }

  /// Has `attempt` run the plan. If a type that was inferred is too narrow, and no result has left, it plans
  /// again and has that plan run.
  run::Report run(FunctionRef<run::Report(const plan::Plan&)> attempt);

 private:
  connect::Surroundings surroundings_for(const connect::FileConnectors::Settings& files,
                                         std::optional<connect::Share> share);
  std::string without_secrets(std::string message) const;
  void plan_again(const Error& cause);
  void take_types_from(const JobNote& note);
  void settle(const std::string& note, FunctionRef<run::Report(const plan::Plan&)> attempt);
  bool has_tried(const plan::Retype& retype) const;
  void tell_once(std::string_view label, const std::string& message);

  std::string text_;
  sql::Environment environment_;
  const connect::FileConnectors::Settings file_settings_;
  const Tell tell_;
  std::mutex telling_;
  std::set<std::string> told_;
  mutable std::mutex reaching_;
  std::set<std::string> unreachable_;
  connect::FileConnectors files_;
  Router connectors_;
  plan::Plan plan_;
  std::unique_ptr<state::CheckpointFolder> folder_;
  std::optional<run::Checkpointing> checkpointing_;
};

}  // namespace tenon::job
