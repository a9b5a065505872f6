#include "cli/run_command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "base/limits.h"
#include "cli/ledger_text.h"
#include "cli/machine.h"
#include "cli/messages.h"
#include "cli/report_json.h"
#include "connect/file_input.h"
#include "connect/file_options.h"
#include "connect/paths.h"
#include "job/job.h"
#include "run/engine.h"

namespace tenon::cli {
namespace {

struct Script {
  std::string name;
  std::string text;
  /// Empty unless it is a stored file.
  std::string path;
};

std::string read_all(const connect::InputFile& file) {
  const auto opened = file.path == connect::standard_stream ? connect::Descriptor::duplicate(STDIN_FILENO)
                                                            : connect::Descriptor::open(file.path, O_RDONLY);
  if (!opened.is_open()) throw UsageError(connect::cannot("read", file.name));
  constexpr std::size_t step_bytes = std::size_t{64} << 10;
  Buffer<char> text;
  while (text.size() <= limits::record_bytes) {
    char* const room = text.room(step_bytes);
    const ssize_t bytes = read(opened.number(), room, step_bytes);
    if (bytes == 0) return {text.begin(), text.end()};
    if (bytes < 0 && errno != EINTR) throw UsageError(connect::cannot("read", file.name));
    text.set_end(room + std::max<ssize_t>(bytes, 0));
  }
  throw UsageError(fmt::format("the script {} is longer than {} MiB", connect::quoted_path(file.name),
                               limits::record_bytes >> 20));
}

Script load_script(const RunArguments& arguments) {
  if (arguments.script_text) return {.name = "<command>", .text = *arguments.script_text};
  const std::string& path = arguments.script_path.value();
  if (path != connect::standard_stream && !connect::status_of(path)) {
    const bool is_sql = path.find(' ') != std::string::npos && !path.ends_with(".sql");
    throw UsageError(connect::cannot("read the script", path) +
                     (is_sql ? ". To run SQL itself, put -c before it." : ""));
  }
  if (const auto status = connect::status_of(path); status && S_ISDIR(status->st_mode)) {
    throw UsageError(connect::cannot("read the script", path, EISDIR));
  }
  const connect::InputFile file = connect::find_files("", path).front();
  Script script{.name = file.name, .text = read_all(file)};
  if (!file.is_pipe() && path != connect::standard_stream && !path.starts_with("/dev/")) script.path = path;
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; script.text.starts_with(mark))
    script.text.erase(0, mark.size());
  return script;
}

plan::Options result_options(const RunArguments& arguments) {
  const std::string path = arguments.output.value_or(std::string(connect::standard_stream));
  plan::Options options = {{"path", {path}}};
  if (arguments.format) {
    options.push_back({"format", {*arguments.format}});
  } else if (path == connect::standard_stream && isatty(STDOUT_FILENO) != 0) {
    options.push_back({"format", {"table"}});
  }
  return options;
}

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
  explicit Run(const RunArguments& arguments) : Run(arguments, load_script(arguments)) {}

  void run() {
    conclude(job_.run([this](const plan::Plan& plan) { return attempt(plan); }));
  }

 private:
  Run(const RunArguments& arguments, Script script)
      : arguments_(arguments),
        job_(std::move(script.text),
             {.script_name = script.name,
              .variable = [this](const std::string& name) { return variable(name); },
              .has_dead_letter_output = arguments.dead_letter.has_value()},
             {.script_path = script.path, .results = result_options(arguments)}, tell) {}

  std::optional<std::string> variable(const std::string& name) const {
    if (const auto given = arguments_.variables.find(name); given != arguments_.variables.end())
      return given->second;
    const char* inherited = std::getenv(name.c_str());
    return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
  }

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
    job_.connectors().begin_run(plan, others);
  }

  run::Report attempt(const plan::Plan& plan) {
    check_outputs(plan);
    const auto report_file = arguments_.report ? job_.connectors().open_output(*arguments_.report) : nullptr;
    const auto letters =
        arguments_.dead_letter ? job_.connectors().open_output(*arguments_.dead_letter) : nullptr;

    run::Settings settings{
        .threads = arguments_.threads ? *arguments_.threads : usable_cores(),
        .memory_bytes = arguments_.memory_bytes ? *arguments_.memory_bytes : usable_memory_bytes() / 2,
        .skip_bad_rows = arguments_.skip_bad_rows};
    settings.on_warning = [&](const std::string& warning) { job_.warn(warning); };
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
    run::Report report = run::execute(plan, job_.connectors(), settings);
    if (letters) letters->commit();
    if (report_file) report_file->commit();
    return report;
  }

  void conclude(const run::Report& report) const {
    if (arguments_.ledger || isatty(STDERR_FILENO) != 0) show(ledger_text(report, seconds()));
    const std::string note = bad_rows_note(report, arguments_.dead_letter.value_or(""));
    if (!note.empty()) tell("note", note);
  }

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const RunArguments& arguments_;
  job::Job job_;
};

}  // namespace

void run_command(const RunArguments& arguments) { Run(arguments).run(); }

}  // namespace tenon::cli
