#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "cli/commands.h"
#include "cli/ledger_text.h"
#include "cli/messages.h"
#include "cli/report_json.h"
#include "cli/script_job.h"
#include "cli/watcher.h"
#include "explain/survey.h"

namespace tenon::cli {
namespace {

// Only the results' reader may end the run quietly: it would otherwise succeed without its results.
template <class Write>
void write_beside_results(const std::string& path, Write write) {
  try {
    write();
  } catch (const OutputClosed&) {
    throw Error(connect::cannot("write", path, EPIPE));
  }
}

/// One script, from its text to its committed outputs.
class Run {
 public:
  explicit Run(const Arguments& arguments) : arguments_(arguments), job_(open_job(arguments)) {}

  void run() {
    const run::Report report = job_->run([this](const plan::Plan& plan) { return attempt(plan); });
    if (survey_) {
      show(ledger_text(report, seconds()));
      for (const std::string& warning : survey_->warnings(report)) tell("warning", warning);
    }
    const std::string note = bad_rows_note(report, arguments_.dead_letter.value_or(""));
    if (!note.empty()) tell("note", note);
  }

 private:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void check_outputs(const plan::Plan& plan) {
    const bool has_bare_select =
        std::ranges::any_of(plan.sinks, [](const plan::Sink& sink) { return !sink.options; });
    if (arguments_.output && !has_bare_select) {
      throw UsageError("--output is for a bare SELECT, and this script has none; a sink has its own path");
    }
    std::vector<std::string> others;
    if (arguments_.report) others.push_back(*arguments_.report);
    if (arguments_.dead_letter) others.push_back(*arguments_.dead_letter);
    job_->files().begin_run(plan, others);
  }

  run::Report attempt(const plan::Plan& plan) {
    check_outputs(plan);
    connect::FileConnectors& files = job_->files();
    const auto report_file = arguments_.report ? files.open_output(*arguments_.report) : nullptr;
    const auto letters = arguments_.dead_letter ? files.open_output(*arguments_.dead_letter) : nullptr;

    run::Settings settings = settings_for(arguments_, *job_);
    if (arguments_.ledger || isatty(STDERR_FILENO) != 0) settings.witness = &survey_.emplace(plan);
    if (letters) {
      settings.on_dead_letter = [&](const run::DeadLetter& letter) {
        write_beside_results(*arguments_.dead_letter, [&] { letters->write(dead_letter_line(letter)); });
      };
    }
    settings.before_commit = [&](const run::Report& report) {
      if (letters) write_beside_results(*arguments_.dead_letter, [&] { letters->prepare(); });
      if (!report_file) return;
      write_beside_results(*arguments_.report, [&] {
        report_file->write(report_json(report, seconds()));
        report_file->prepare();
      });
    };
    const Watcher watcher(files);
    settings.stop = watcher.stop_token();
    run::Report report = run::execute(plan, job_->connectors(), settings);
    if (report.was_stopped) tell_of_stop(plan, report, watcher);
    if (letters) letters->commit();
    if (report_file) report_file->commit();
    return report;
  }

  [[noreturn]] void tell_of_stop(const plan::Plan& plan, run::Report report, const Watcher& watcher) const {
    const bool is_endless = std::ranges::any_of(plan.sources, &plan::Source::endless);
    if (!is_endless) report.outputs.clear();
    show(isatty(STDERR_FILENO) != 0 ? "\n" : "");
    if (survey_) show(ledger_text(report, seconds()));
    tell("stopped", fmt::format("after reading {}. {}", watcher.how_far(),
                                is_endless ? "What has been written stays." : "No file has been changed."));
    throw Interrupted();
  }

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const Arguments& arguments_;
  const std::unique_ptr<job::Job> job_;
  /// Only where the ledger is shown.
  std::optional<explain::Survey> survey_;
};

}  // namespace

void run_command(const Arguments& arguments) { Run(arguments).run(); }

}  // namespace tenon::cli
