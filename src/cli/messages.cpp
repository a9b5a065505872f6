#include "cli/messages.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>

#include "cli/report_json.h"
#include "run/dead_letters.h"
#include "sql/compile.h"

namespace tenon::cli {
namespace {

std::mutex terminal;
std::atomic<bool> is_json = false;
bool has_status = false;
bool may_have_status = false;

void write_over_status(std::string_view text) {
  const std::string all = (std::exchange(has_status, false) ? "\r\x1B[K" : "") + std::string(text);
  std::fwrite(all.data(), 1, all.size(), stderr);
}

}  // namespace

void log_as_json() { is_json = true; }

void show(std::string_view text) {
  const std::lock_guard lock(terminal);
  write_over_status(text);
}

void tell(std::string_view label, std::string_view message) {
  if (is_json)
    return show(log_line(label.ends_with("error") ? "error"
                         : label == "warning"     ? label
                                                  : "info",
                         label == "stopped" ? "stopped " + std::string(message) : message));
  show(std::string(label).append(": ").append(message).append("\n"));
}

void tell_of(const std::exception& error) {
  const std::string text = error.what();
  if (dynamic_cast<const sql::ScriptError*>(&error) != nullptr && !is_json)
    return show(text.ends_with('\n') ? text : text + '\n');
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return tell("error", "the system has no more memory to give");
  tell(dynamic_cast<const Error*>(&error) != nullptr ? "error" : "internal error", text);
  if (dynamic_cast<const run::RowRefused*>(&error) != nullptr)
    tell("note", "to go on past bad rows, pass --on-error skip, or give the run a place for dead letters");
}

void show_status(std::string_view line) {
  const std::lock_guard lock(terminal);
  if (!may_have_status) return;
  write_over_status(line);
  has_status = true;
}

void allow_status(bool is_allowed) {
  const std::lock_guard lock(terminal);
  may_have_status = is_allowed && !is_json;
  if (has_status) write_over_status("");
}

}  // namespace tenon::cli
