#include "cli/script_job.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/limits.h"
#include "cli/machine.h"
#include "cli/messages.h"
#include "connect/paths.h"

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

Script load_script(const Arguments& arguments) {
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

std::unique_ptr<job::Job> open_job(const Arguments& arguments) {
  const auto variable = [&arguments](const std::string& name) -> std::optional<std::string> {
    if (const auto given = arguments.variables.find(name); given != arguments.variables.end())
      return given->second;
    const char* inherited = std::getenv(name.c_str());
    return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
  };
  Script script = load_script(arguments);
  // Only a run writes dead letters, so the other commands take a script that needs them as it is.
  const bool has_letters =
      arguments.dead_letter || arguments.command == Command::why || arguments.command == Command::explain;
  return std::make_unique<job::Job>(
      std::move(script.text), sql::Environment{script.name, variable, has_letters},
      connect::FileConnectors::Settings{.script_path = script.path,
                                        .results = result_options(arguments),
                                        .follows = arguments.follow,
                                        .is_prompt = arguments.command == Command::shell,
                                        .before_terminal_output = [] { allow_status(false); }},
      tell);
}

run::Settings settings_for(const Arguments& arguments, job::Job& job) {
  run::Settings settings{
      .threads = arguments.threads ? *arguments.threads : usable_cores(),
      .memory_bytes = arguments.memory_bytes ? *arguments.memory_bytes : usable_memory_bytes() / 2,
      .skip_bad_rows = arguments.skip_bad_rows};
  settings.on_warning = [&job](const std::string& warning) { job.warn(warning); };
  return settings;
}

}  // namespace tenon::cli
