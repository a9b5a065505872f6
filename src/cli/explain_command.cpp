#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/script_job.h"
#include "connect/paths.h"
#include "explain/plan_text.h"

namespace tenon::cli {

void explain_command(const Arguments& arguments) {
  const std::unique_ptr<job::Job> job = open_job(arguments);
  const explain::PlanText text = explain::describe(job->plan());
  const auto output = job->files().open_output(std::string(connect::standard_stream));
  output->write(text.tree);
  output->prepare();
  for (const std::string& notice : job->plan().notices) tell("note", notice);
  for (const std::string& warning : text.warnings) tell("warning", warning);
}

}  // namespace tenon::cli
