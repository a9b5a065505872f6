#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/watcher.h"

namespace tenon::cli {
namespace {

constexpr int done = 0;
constexpr int run_failed = 1;
constexpr int wrong_usage = 2;

// If a standard stream is closed, the next file to be opened would take its number, and get its text. This
// stand-in still can't be written.
void occupy_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

int obey(int count, const char* const* words) {
  const auto parsed = parse_arguments(count, words);
  if (const auto* answer = std::get_if<Answer>(&parsed)) {
    std::fputs(answer->text.c_str(), stdout);
    return done;
  }
  const auto& arguments = std::get<Arguments>(parsed);
  if (arguments.logs_json) log_as_json();
  switch (arguments.command) {
    case Command::run: run_command(arguments); break;
    case Command::explain: explain_command(arguments); break;
    case Command::export_: export_command(arguments); break;
    case Command::why: why_command(arguments); break;
    case Command::serve: serve_command(arguments); break;
    case Command::shell: return shell_command(arguments) ? done : run_failed;
  }
  return done;
}

int exit_status(int count, const char* const* words) {
  try {
    return obey(count, words);
  } catch (const Interrupted& interrupted) {
    die_of(interrupted.signal);
  } catch (const OutputClosed&) {
    return done;
  } catch (const UsageError& error) {
    tell_of(error);
    return wrong_usage;
  } catch (const std::exception& error) {
    tell_of(error);
    return run_failed;
  }
}

}  // namespace
}  // namespace tenon::cli

int main(int count, char** words) {
  tenon::cli::occupy_standard_descriptors();
  tenon::cli::set_up_signals();
  return tenon::cli::exit_status(count, words);
}
