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

Job::Job(sql::Environment environment, const connect::FileConnectors::Settings& files, Tell tell,
         std::optional<connect::Share> share)
    : environment_(std::move(environment)),
      file_settings_(files),
      tell_(std::move(tell)),
      files_(warning_to(*this, files)),
      connectors_(files_, surroundings_for(files, share)) {}

std::unique_ptr<Job> Job::for_share(connect::Share share, Tell tell) const {
  auto job = std::make_unique<Job>(environment_, file_settings_, std::move(tell), share);
  job->compile(text_);
  return job;
}

void Job::compile(std::string text, std::vector<std::string> taps) {
  text_ = std::move(text);
  environment_.taps = std::move(taps);
  plan_ = sql::compile(text_, connectors_, environment_);
}

std::string Job::without_secrets(std::string message) const {
  for (const std::string& secret : connectors_.secrets()) hide(message, secret);
  return message;
}

connect::Surroundings Job::surroundings_for(const connect::FileConnectors::Settings& files,
                                            std::optional<connect::Share> share) {
  return {.folder = {connect::folder_of(files.script_path), files.is_confined},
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
          .share = share};
}

std::vector<std::string> Job::unreachable() const {
  const std::scoped_lock lock(reaching_);
  return {unreachable_.begin(), unreachable_.end()};
}

void Job::keep_checkpoints(std::unique_ptr<state::CheckpointFolder> folder, std::int64_t every_ns,
                           Rebuilding rebuilding) {
  folder_ = std::move(folder);
  checkpointing_ = {folder_.get(), every_ns};
  const std::optional<state::Checkpoint>& last =
      folder_->current() ? folder_->current() : folder_->prepared();
  files_.expect_checkpoints(last.has_value());
  try {
    if (!last) return;
    const JobNote note = JobNote::read(run::note_of(*last));
    if (rebuilding == Rebuilding::always || (rebuilding == Rebuilding::if_changed && note.script != text_))
      checkpointing_->purpose = run::Checkpointing::Purpose::rebuild;
    take_types_from(note);
  } catch (const Damaged& damage) {
    throw folder_->refusal(damage);
  }
}

void Job::take_types_from(const JobNote& note) {
  const std::vector<plan::Retype> own = JobNote::of("", plan_).types;
  bool has_changed = false;
  for (const plan::Source& source : plan_.sources) {
    const auto inferred = std::ranges::count(own, source.name, &plan::Retype::source);
    if (inferred == 0 || inferred >= std::ranges::count(note.types, source.name, &plan::Retype::source))
      continue;
    files_.infer_from_all_rows(source.options.value());
    has_changed = true;
  }
  for (const plan::Retype& saved : note.types) {
    const auto is_same = [&saved](const plan::Retype& column) {
      return column.source == saved.source && column.column == saved.column && column.type == saved.type;
    };
    if (std::ranges::any_of(own, is_same)) continue;
    environment_.retypes.push_back(saved);
    has_changed = true;
  }
  if (has_changed) plan_ = sql::compile(text_, connectors_, environment_);
}

void Job::settle(const std::string& note, FunctionRef<run::Report(const plan::Plan&)> attempt) {
  const JobNote former = JobNote::read(note);
  sql::Environment environment = environment_;
  environment.script_name = "<the checkpoint's script>";
  environment.retypes = former.types;
  plan::Plan plan;
  try {
    plan = sql::compile(former.script, connectors_, environment);
  } catch (const sql::ScriptError& error) {
    throw Error(
        fmt::format("the checkpoint has rows that only the script which made it can join, and that no longer "
                    "runs:\n{}",
                    error.what()));
  }
  plan.script = plan_.script;
  run::Checkpointing& checkpointing = checkpointing_.value();
  const auto purpose = std::exchange(checkpointing.purpose, run::Checkpointing::Purpose::settle);
  checkpointing.note = note;
  attempt(plan);
  checkpointing.purpose = purpose;
}

run::Report Job::run(FunctionRef<run::Report(const plan::Plan&)> attempt) {
  for (bool has_settled = false;;) {
    try {
      for (const std::string& notice : plan_.notices) tell_once("note", notice);
      if (checkpointing_) checkpointing_->note = JobNote::of(text_, plan_).text();
      return attempt(plan_);
    } catch (const run::NeedsSettling& unsettled) {
      if (std::exchange(has_settled, true)) throw;
      settle(unsettled.note, attempt);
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
  if (folder_) folder_->start_over();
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
