#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/script_job.h"
#include "cli/signals.h"
#include "serve/canvas.h"

namespace tenon::cli {

void serve_command(const Arguments& arguments) {
  constexpr std::uint16_t default_port = 8366;
  const char* page = std::getenv("TENON_PAGE");
  // A flow from elsewhere is checked as soon as it is opened, and could send a variable to any server.
  const auto variables = [&arguments, all = variables_of(arguments)](const std::string& name) {
    return arguments.variables.contains(name) || name.starts_with("TENON_") ? all(name) : std::nullopt;
  };
  const InterruptCatcher catcher(true);
  const serve::Canvas canvas({.port = arguments.port.value_or(default_port),
                              .workspace = arguments.workspace.value_or("tenon-workspace"),
                              .page_folder = page != nullptr ? page : "",
                              .variables = variables,
                              .run = settings_for(arguments)});
  fmt::print("{}\n", canvas.address());
  std::fflush(stdout);
  tell("note", fmt::format("open that address in a browser. The workspace is {}. Ctrl-C stops the server.",
                           quoted_path(canvas.workspace())));
  if (!canvas.has_page()) tell("warning", std::string(serve::no_page_message));
  while (InterruptCatcher::caught_signal() == 0) InterruptCatcher::wait(std::chrono::hours(1));
}

}  // namespace tenon::cli
