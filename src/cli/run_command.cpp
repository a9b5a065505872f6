#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "base/names.h"
#include "cli/commands.h"
#include "cli/ledger_text.h"
#include "cli/messages.h"
#include "cli/metrics_server.h"
#include "cli/report_json.h"
#include "cli/script_job.h"
#include "cli/watcher.h"
#include "explain/survey.h"
#include "run/dead_letters.h"

namespace tenon::cli {
namespace {

// Only the results' reader may end the run quietly: it would otherwise succeed without its results.
template <class Write>
void write_beside_results(const std::string& path, Write write) {
  try {
    write();
  } catch (const OutputClosed&) {
    throw Error(cannot("write", path, EPIPE));
  }
}

/// A file beside the results, if it was asked for.
class SideFile {
 public:
  enum class Writing : std::uint8_t { at_the_end, with_the_results };

  SideFile(connect::FileConnectors& files, const std::optional<std::string>& path, Writing writing)
      : path_(path.value_or("")),
        appended_(path && writing == Writing::with_the_results ? files.open_appended(*path) : nullptr),
        file_(path && !appended_ ? files.open_output(*path) : nullptr) {}

  explicit operator bool() const { return file_ || appended_; }
  run::Rewindable* rewindable() const { return appended_.get(); }

  void write(const std::string& text) const {
    write_beside_results(path_, [&] { file_ ? file_->write(text) : appended_->write(text); });
  }
  void prepare() const {
    if (file_) write_beside_results(path_, [&] { file_->prepare(); });
  }
  void commit() const {
    if (file_) file_->commit();
  }

 private:
  std::string path_;
  std::unique_ptr<connect::AppendedOutput> appended_;
  std::unique_ptr<connect::OutputFile> file_;
};

/// One script, from its text to its committed outputs.
class Run {
 public:
  explicit Run(const Arguments& arguments) : arguments_(arguments), job_(open_job(arguments)) {
    if (arguments.checkpoint) {
      job_->keep_checkpoints(
          std::make_unique<state::CheckpointFolder>(*arguments.checkpoint, state::Author::sql),
          arguments.checkpoint_every_ns,
          arguments.rebuilds ? job::Job::Rebuilding::always : job::Job::Rebuilding::never);
    }
    server_ = serve_metrics(
        arguments, [this] { return std::vector<job::Health>{{status_.read(), job_->unreachable()}}; });
  }

  void run() {
    const run::Report report = job_->run([this](const plan::Plan& plan) { return attempt(plan); });
    show_ledger(report);
    for (const std::string& warning : survey_ ? survey_->warnings(report) : std::vector<std::string>())
      tell("warning", warning);
    tell_of_bad_rows(report);
  }

 private:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void show_ledger(const run::Report& report) const {
    if (arguments_.logs_json) {
      show(ledger_log_line(report, seconds()));
    } else if (survey_) {
      show(ledger_text(report, seconds()));
    }
  }

  void tell_of_bad_rows(const run::Report& report) const {
    const std::optional<plan::Sink>& sink = job_->plan().dead_letters;
    const std::string note = bad_rows_note(report, arguments_.dead_letter.value_or(sink ? sink->name : ""));
    if (!note.empty()) tell("note", note);
  }

  void check_outputs(const plan::Plan& plan) {
    const bool has_bare_select =
        std::ranges::any_of(plan.sinks, [](const plan::Sink& sink) { return !sink.options; });
    if (arguments_.output && !has_bare_select) {
      throw UsageError("--output is for a bare SELECT, and this script has none; a sink has its own path");
    }
    std::vector<std::string> others;
    for (const auto* path : {&arguments_.report, &arguments_.dead_letter, &arguments_.log_unmatched}) {
      if (*path) others.push_back(**path);
    }
    job_->files().begin_run(plan, others);
  }

  run::Report attempt(const plan::Plan& plan) {
    check_outputs(plan);
    const SideFile report_file(job_->files(), arguments_.report, SideFile::Writing::at_the_end);
    const SideFile letters(job_->files(), arguments_.dead_letter, SideFile::Writing::with_the_results);
    const SideFile unmatched(job_->files(), arguments_.log_unmatched, SideFile::Writing::with_the_results);
    const std::array side_files = {&letters, &unmatched, &report_file};

    run::Settings settings = settings_for(arguments_, *job_);
    if (arguments_.ledger || isatty(STDERR_FILENO) != 0) settings.witness = &survey_.emplace(plan);
    settings.times_stages = arguments_.report.has_value();
    if (server_) settings.status = &status_;
    if (letters)
      settings.on_dead_letter = [&](const run::DeadLetter& letter) { letters.write(as_json(letter) + '\n'); };
    if (unmatched)
      settings.on_unmatched = [&](const run::UnmatchedRow& row) { unmatched.write(as_json(row) + '\n'); };
    settings.before_commit = [&](const run::Report& report) {
      if (report_file) report_file.write(report_json(report, seconds()));
      std::ranges::for_each(side_files, &SideFile::prepare);
    };
    settings.checkpointing = checkpointing(side_files);
    const bool is_endless = plan.is_endless();
    const bool stops_cleanly = is_endless || settings.checkpointing;
    const Watcher watcher(job_->files(), stops_cleanly && arguments_.command == Command::run);
    (stops_cleanly ? settings.drain : settings.stop) = watcher.stop_token();
    run::Report report = run::execute(plan, job_->connectors(), settings);
    if (settings.checkpointing && settings.checkpointing->purpose == run::Checkpointing::Purpose::settle &&
        InterruptCatcher::caught_signal() == 0)
      return report;
    if (!report.was_stopped || report.was_drained) std::ranges::for_each(side_files, &SideFile::commit);
    if (report.was_stopped) tell_of_stop(report, watcher, is_endless);
    return report;
  }

  std::optional<run::Checkpointing> checkpointing(std::span<const SideFile* const> side_files) const {
    std::optional<run::Checkpointing> checkpointing = job_->checkpointing();
    if (!checkpointing) return std::nullopt;
    for (const SideFile* file : side_files) {
      if (file->rewindable() != nullptr) checkpointing->side_outputs.push_back(file->rewindable());
    }
    if (checkpointing->purpose == run::Checkpointing::Purpose::settle) return checkpointing;
    checkpointing->on_resume = [this](std::uint64_t number, bool is_complete) {
      const std::string folder = quoted_path(arguments_.checkpoint.value());
      tell("note",
           is_complete
               ? fmt::format("{} says that the job is complete. To run it again, remove that folder.", folder)
               : fmt::format("{} checkpoint {} in {}",
                             arguments_.rebuilds ? "refilling the state as far as" : "resuming from", number,
                             folder));
    };
    return checkpointing;
  }

  // SIGTERM is how a service is meant to end, so the run then succeeds. A run over files is not done.
  void tell_of_stop(run::Report report, const Watcher& watcher, bool is_endless) const {
    if (!report.was_drained) report.outputs.clear();
    const int signal = InterruptCatcher::caught_signal();
    if (signal == SIGINT) {
      show(isatty(STDERR_FILENO) != 0 && !arguments_.logs_json ? "\n" : "");
      show_ledger(report);
    }
    tell("stopped", arguments_.checkpoint ? checkpoint_text(report)
                    : report.was_drained
                        ? drained_text(report)
                        : fmt::format("after reading {}. No file has been changed.", watcher.how_far()));
    if (signal == SIGINT || !is_endless) throw Interrupted{signal};
  }

  static std::string checkpoint_text(const run::Report& report) {
    return fmt::format("{} checkpoint {}. The same command goes on from there.",
                       report.was_drained ? "at" : "after", report.checkpoint.value_or(0));
  }

  static std::string drained_text(const run::Report& report) {
    std::uint64_t read = 0;
    std::uint64_t held = 0;
    for (const run::InputReport& input : report.inputs) read += input.read;
    for (const run::JoinReport& join : report.joins) {
      for (const run::SideReport& side : join.sides) held += side.counts.held();
    }
    return fmt::format("after reading {}, with {} still held. What has been written stays.",
                       counted(read, "row"), grouped(held));
  }

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const Arguments& arguments_;
  const std::unique_ptr<job::Job> job_;
  /// Only where the ledger is shown.
  std::optional<explain::Survey> survey_;
  run::StatusBoard status_;
  std::unique_ptr<serve::HttpServer> server_;
};

}  // namespace

void run_command(const Arguments& arguments) {
  arguments.group ? group_command(arguments) : Run(arguments).run();
}

}  // namespace tenon::cli
