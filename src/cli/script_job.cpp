#include "cli/script_job.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/limits.h"
#include "base/names.h"
#include "cli/machine.h"
#include "cli/messages.h"
#include "connect/paths.h"
#include "flow/check.h"

namespace tenon::cli {
namespace {

std::string read_all(const connect::InputFile& file) {
  const auto opened = file.path == connect::standard_stream ? Descriptor::duplicate(STDIN_FILENO)
                                                            : Descriptor::open(file.path, O_RDONLY);
  if (!opened.is_open()) throw UsageError(cannot("read", file.name));
  constexpr std::size_t step_bytes = std::size_t{64} << 10;
  Buffer<char> text;
  while (text.size() <= limits::record_bytes) {
    char* const room = text.room(step_bytes);
    const ssize_t bytes = read(opened.number(), room, step_bytes);
    if (bytes == 0) return {text.begin(), text.end()};
    if (bytes < 0 && errno != EINTR) throw UsageError(cannot("read", file.name));
    text.set_end(room + std::max<ssize_t>(bytes, 0));
  }
  throw UsageError(
      fmt::format("the script {} is longer than {} MiB", quoted_path(file.name), limits::record_bytes >> 20));
}

plan::Options result_options(const Arguments& arguments) {
  const std::string path = arguments.output.value_or(std::string(connect::standard_stream));
  plan::Options options = {{"path", {path}}};
  if (arguments.format) {
    options.push_back({"format", {*arguments.format}});
  } else if (path == connect::standard_stream && isatty(STDOUT_FILENO) != 0) {
    options.push_back({"format", {"table"}});
  }
  return options;
}

}  // namespace

Script load_script(const Arguments& arguments) {
  if (arguments.script_text) return {.name = "<command>", .text = *arguments.script_text};
  const std::string& path = arguments.script_path.value();
  if (path != connect::standard_stream && !status_of(path)) {
    const bool is_sql = path.find(' ') != std::string::npos && !path.ends_with(".sql");
    throw UsageError(cannot("read the script", path) +
                     (is_sql ? ". To run SQL itself, put -c before it." : ""));
  }
  if (const auto status = status_of(path); status && S_ISDIR(status->st_mode)) {
    throw UsageError(cannot("read the script", path, EISDIR));
  }
  const connect::InputFile file = connect::find_files("", path).front();
  Script script{.name = file.name, .text = read_all(file)};
  if (!file.is_pipe() && path != connect::standard_stream && !path.starts_with("/dev/")) script.path = path;
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; script.text.starts_with(mark))
    script.text.erase(0, mark.size());
  return script;
}

std::string sql_of(const Script& script, plan::Catalog& catalog, const sql::Environment& environment) {
  if (!flow::is_flow(script.text)) return script.text;
  try {
    const flow::CheckedFlow checked(flow::read_flow(script.text), catalog, environment);
    checked.require_sound();
    if (!checked.has_output()) throw UsageError("the flow has several ends and no destination, so add one");
    return checked.script();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(script.name, 4096), error.what()));
  }
}

sql::Variables variables_of(const Arguments& arguments) {
  return [&arguments](const std::string& name) -> std::optional<std::string> {
    if (const auto given = arguments.variables.find(name); given != arguments.variables.end())
      return given->second;
    const char* inherited = std::getenv(name.c_str());
    return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
  };
}

std::unique_ptr<job::Job> job_for(const Arguments& arguments, const Script& script) {
  // Only a run writes dead letters, so the other commands take a script that needs them as it is.
  const bool has_letters =
      arguments.dead_letter || arguments.command == Command::why || arguments.command == Command::explain;
  return std::make_unique<job::Job>(
      sql::Environment{script.name, variables_of(arguments), has_letters},
      connect::FileConnectors::Settings{.script_path = script.path,
                                        .results = result_options(arguments),
                                        .follows = arguments.follow,
                                        .is_prompt = arguments.command == Command::shell,
                                        .before_terminal_output = [] { allow_status(false); }},
      tell);
}

std::unique_ptr<job::Job> open_job(const Arguments& arguments) {
  const Script script = load_script(arguments);
  std::unique_ptr<job::Job> job = job_for(arguments, script);
  job->compile(sql_of(script, job->connectors(), job->environment()));
  return job;
}

run::Settings settings_for(const Arguments& arguments) {
  return {.threads = arguments.threads ? *arguments.threads : usable_cores(),
          .memory_bytes = arguments.memory_bytes ? *arguments.memory_bytes : usable_memory_bytes() / 2,
          .skip_bad_rows = arguments.skip_bad_rows};
}

run::Settings settings_for(const Arguments& arguments, job::Job& job) {
  run::Settings settings = settings_for(arguments);
  settings.on_warning = [&job](const std::string& warning) { job.warn(warning); };
  return settings;
}

}  // namespace tenon::cli
