#include "cli/commands.h"
#include "cli/script_job.h"
#include "connect/paths.h"
#include "flink/export.h"

namespace tenon::cli {

void export_command(const Arguments& arguments) {
  const Script script = load_script(arguments);
  const std::unique_ptr<job::Job> job = job_for(arguments, script);
  flink::Outside outside(job->connectors(), variables_of(arguments), connect::folder_of(script.path),
                         /*is_confined=*/false);
  const std::string text = flink::export_script(
      sql_of(script, outside, flink::export_environment(script.name)), script.name, outside);
  const auto output = job->files().open_output(std::string(connect::standard_stream));
  output->write(text);
  output->prepare();
}

}  // namespace tenon::cli
