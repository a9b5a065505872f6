#include <fmt/core.h>

#include <chrono>
#include <mutex>

#include "cli/commands.h"
#include "cli/ledger_text.h"
#include "cli/messages.h"
#include "cli/metrics_server.h"
#include "cli/report_json.h"
#include "cli/script_job.h"
#include "cli/watcher.h"
#include "job/group.h"

namespace tenon::cli {

void group_command(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<job::Job> job = open_job(arguments);
  const Watcher watcher(job->files(), /*is_service=*/true);
  allow_status(false);
  std::mutex telling;
  job::Group group{arguments.group.value(), arguments.checkpoint.value(), arguments.checkpoint_every_ns,
                   arguments.rebuilds, settings_for(arguments)};
  group.settings.drain = watcher.stop_token();
  group.tell = [&telling](std::string_view label, const std::string& message) {
    const std::lock_guard lock(telling);
    tell(label, message);
  };
  group.on_report = [&](std::int32_t partition, const run::Report& report) {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    const std::lock_guard lock(telling);
    tell("note",
         fmt::format("partition {} {} at checkpoint {}", partition,
                     report.was_stopped ? "has stopped" : "is complete", report.checkpoint.value_or(0)));
    if (arguments.logs_json || arguments.ledger)
      show(arguments.logs_json ? ledger_log_line(report, seconds) : ledger_text(report, seconds));
  };
  job::Roster roster;
  const auto server = serve_metrics(arguments, [&roster] { return roster.look(); });
  if (server) group.roster = &roster;
  job::run_in_group(*job, group);
  if (InterruptCatcher::caught_signal() == SIGINT) throw Interrupted();
}

}  // namespace tenon::cli
