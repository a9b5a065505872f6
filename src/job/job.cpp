#include "job/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/secrets.h"
#include "connect/file_input.h"

namespace tenon::job {
namespace {

connect::FileConnectors::Settings warning_to(Job& job, connect::FileConnectors::Settings files) {
  files.on_warning = [&job](const std::string& warning) { job.warn(warning); };
  return files;
}

}  // namespace

Job::Job(sql::Environment environment, const connect::FileConnectors::Settings& files, Tell tell)
    : environment_(std::move(environment)),
      tell_(std::move(tell)),
      files_(warning_to(*this, files)),
      connectors_(files_, surroundings(files)) {}

void Job::compile(std::string text, std::vector<std::string> taps) {
  text_ = std::move(text);
  environment_.taps = std::move(taps);
  plan_ = sql::compile(text_, connectors_, environment_);
}

std::string Job::without_secrets(std::string message) const {
  for (const std::string& secret : connectors_.secrets()) hide(message, secret);
  return message;
}

connect::Surroundings Job::surroundings(const connect::FileConnectors::Settings& files) {
  return {.folder = connect::folder_of(files.script_path),
          // A server may go away twice, so the same words may be news.
          .warn =
              [this](const std::string& message) {
                const std::scoped_lock lock(telling_);
                tell_("warning", without_secrets(message));
              },
          .note_delivery = [this] { files_.note_delivery(); },
          .note_reachable =
              [this](const std::string& server, bool is_reachable) {
                const std::scoped_lock lock(reaching_);
                if (is_reachable) {
                  unreachable_.erase(server);
                } else {
                  unreachable_.insert(server);
                }
              },
          .is_confined = files.is_confined};
}

std::vector<std::string> Job::unreachable() const {
  const std::scoped_lock lock(reaching_);
  return {unreachable_.begin(), unreachable_.end()};
}

run::Report Job::run(FunctionRef<run::Report(const plan::Plan&)> attempt) {
  while (true) {
    try {
      for (const std::string& notice : plan_.notices) tell_once("note", notice);
      return attempt(plan_);
    } catch (const plan::InferredTooNarrow& narrow) {
      if (!files_.can_run_again() || has_tried(narrow.wider)) throw;
      environment_.retypes.push_back(narrow.wider);
      plan_again(narrow);
      if (narrow.wider.type.kind() == Kind::string) {
        const std::string_view cause = narrow.what();
        warn(fmt::format("{}, so the column is read as text.", cause.substr(0, cause.rfind(". Declare"))));
      }
    } catch (const connect::MoreColumns& more) {
      if (!files_.can_run_again()) throw;
      files_.infer_from_all_rows();
      plan_again(more);
    } catch (const OutputClosed&) {
      // Whoever closed the pipe has what they wanted from it, but may be counting on the other sinks.
      if (plan_.sinks.size() == 1) throw;
      throw Error("one output was closed by its reader, so the run stopped before the others were complete");
    } catch (const Error& error) {
      // A server, or its client library, may repeat what it was given.
      const std::string message = without_secrets(error.what());
      if (message == error.what()) throw;
      throw Error(message);
    }
  }
}

// The script was sound, so the fault is in the data, and the user needs its place.
void Job::plan_again(const Error& cause) {
  try {
    plan_ = sql::compile(text_, connectors_, environment_);
  } catch (const sql::ScriptError& error) {
    throw Error(fmt::format("{}\nThe script can't read it as it is:\n{}", cause.what(), error.what()));
  }
}

bool Job::has_tried(const plan::Retype& retype) const {
  return std::ranges::any_of(environment_.retypes, [&](const plan::Retype& tried) {
    return tried.source == retype.source && tried.column == retype.column && tried.type == retype.type;
  });
}

// A second attempt meets the same rows again.
void Job::tell_once(std::string_view label, const std::string& message) {
  constexpr std::size_t most_remembered = 10'000;
  const std::scoped_lock lock(telling_);
  if (told_.contains(message)) return;
  if (told_.size() < most_remembered) told_.insert(message);
  tell_(label, without_secrets(message));
}

}  // namespace tenon::job
