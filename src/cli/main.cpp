#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "base/error.h"
#include "cli/arguments.h"
#include "cli/messages.h"
#include "cli/run_command.h"
#include "connect/staged_file.h"
#include "sql/compile.h"

namespace tenon::cli {
namespace {

constexpr int done = 0;
constexpr int run_failed = 1;
constexpr int wrong_usage = 2;

// Dying of the signal itself tells a calling shell to stop its script too.
void clean_up_and_die(int signal) {
  connect::remove_staged_files();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void set_up_signals() {
  // The write then fails, which can be handled.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, clean_up_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// If a standard stream is closed, the next file to be opened would take its number, and get its text. This
// stand-in still can't be written.
void occupy_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

int obey(int count, const char* const* words) {
  try {
    const auto command = parse_arguments(count, words);
    if (const auto* answer = std::get_if<Answer>(&command)) {
      std::fputs(answer->text.c_str(), stdout);
    } else {
      run_command(std::get<RunArguments>(command));
    }
    return done;
  } catch (const OutputClosed&) {
    return done;
  } catch (const sql::ScriptError& error) {
    const std::string_view text = error.what();
    show(text);
    if (!text.ends_with('\n')) show("\n");
    return wrong_usage;
  } catch (const UsageError& error) {
    tell("error", error.what());
    return wrong_usage;
  } catch (const Error& error) {
    tell("error", error.what());
  } catch (const std::bad_alloc&) {
    show("error: the system has no more memory to give\n");
  } catch (const std::exception& error) {
    tell("internal error", error.what());
  }
  return run_failed;
}

}  // namespace
}  // namespace tenon::cli

int main(int count, char** words) {
  tenon::cli::occupy_standard_descriptors();
  tenon::cli::set_up_signals();
  return tenon::cli::obey(count, words);
}
