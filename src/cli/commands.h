#pragma once

#include "cli/arguments.h"

// Each throws an Error if it fails, and Interrupted after Ctrl-C.
namespace tenon::cli {

void run_command(const Arguments& arguments);
/// `run` with `--group`.
void group_command(const Arguments& arguments);
void explain_command(const Arguments& arguments);
void export_command(const Arguments& arguments);
void why_command(const Arguments& arguments);
/// Returns after Ctrl-C or SIGTERM.
void serve_command(const Arguments& arguments);
/// Returns false if it read its statements from a file or a pipe, and one of them failed.
bool shell_command(const Arguments& arguments);

}  // namespace tenon::cli
