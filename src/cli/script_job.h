#pragma once

#include <memory>

#include "cli/arguments.h"
#include "job/job.h"
#include "run/engine.h"

// From the command line to a job, as all commands do it.
namespace tenon::cli {

struct Script {
  std::string name;
  std::string text;
  /// Empty unless it is a stored file.
  std::string path;
};

Script load_script(const Arguments& arguments);
/// Its text, or that which its flow becomes.
std::string sql_of(const Script& script, plan::Catalog& catalog, const sql::Environment& environment);
/// A job that has yet to compile it.
std::unique_ptr<job::Job> job_for(const Arguments& arguments, const Script& script);

/// Reads, checks and plans the script. The arguments outlive the job.
std::unique_ptr<job::Job> open_job(const Arguments& arguments);

/// From `--set`, else from the environment.
sql::Variables variables_of(const Arguments& arguments);
run::Settings settings_for(const Arguments& arguments);

/// The threads, the memory, and what becomes of bad rows and warnings.
run::Settings settings_for(const Arguments& arguments, job::Job& job);

}  // namespace tenon::cli
