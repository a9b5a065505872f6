#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <stop_token>
#include <string>

#include "base/limits.h"
#include "plan/plan.h"
#include "run/pushes.h"
#include "run/report.h"
#include "run/sink.h"
#include "run/status.h"
#include "run/storage.h"
#include "run/witness.h"
#include "state/checkpoint_folder.h"

namespace tenon::run {

/// A row that was set aside.
struct DeadLetter {
  /// `bad_row`, `late`, `duplicate` or `lookup_failed`.
  std::string reason;
  std::string input;
  std::string place;
  std::string message;
  /// Valid JSON.
  std::string row;
};

/// A join's decision, as it was taken.
struct UnmatchedRow {
  /// Its `reason` is one of the words of `reason_name`, and its `message` is empty.
  DeadLetter row;
  /// The join's number in the script.
  std::size_t join = 0;
  /// The alias of the row's side.
  std::string side;
  /// For each side of a join that goes by time: its alias, and its watermark if it has one yet.
  std::vector<std::pair<std::string, std::optional<std::string>>> watermarks;
};

std::int64_t steady_now_ns();

struct Checkpointing {
  enum class Purpose : std::uint8_t {
    resume,
    /// Refills the state from the inputs as far as the checkpoint, with no results, and then goes on.
    rebuild,
    /// Reads no input. It leaves a checkpoint that has state alone, and stops.
    settle,
  };

  state::CheckpointFolder* folder = nullptr;
  std::int64_t every_ns = limits::default_checkpoint_ns;
  Purpose purpose = Purpose::resume;
  /// The front end's own, which each checkpoint keeps.
  std::string note;
  /// Outputs that the front end writes, as the run tells it to.
  std::vector<Rewindable*> side_outputs;
  /// Called once the run has been accepted. A job that is complete reads nothing more.
  std::function<void(std::uint64_t checkpoint, bool is_complete)> on_resume;
  /// Called on any thread, once the folder has switched to a new checkpoint.
  std::function<void()> on_commit;
  /// If not, the run waits for each commit.
  bool commits_beside_run = true;
};

/// Throws Damaged.
std::string_view note_of(const state::Checkpoint& checkpoint);

/// The checkpoint has input that only the query which made it can bring into the state. Nothing has been
/// changed. Run that with the purpose `settle`, and then this one again.
class NeedsSettling : public Error {
 public:
  explicit NeedsSettling(std::string its_note)
      : Error("the checkpoint has rows that only the query which made it can join"),
        note(std::move(its_note)) {}

  std::string note;
};

struct Settings {
  /// With 1, the caller's thread does all the work.
  std::size_t threads = 1;
  /// What joins, groups and sorts may keep.
  std::uint64_t memory_bytes = std::numeric_limits<std::uint64_t>::max();
  /// Whether a bad row is counted and passed over even with no `on_dead_letter`.
  bool skip_bad_rows = false;
  /// If set, bad rows do not stop the run. It and `on_warning` are called by one thread at a time.
  std::function<void(const DeadLetter&)> on_dead_letter;
  std::function<void(const std::string&)> on_warning;
  /// Called when every sink is prepared and none has committed. If it throws, none does.
  std::function<void(const Report&)> before_commit;
  /// For a plan that has pushed sources.
  Pushes* pushes = nullptr;
  /// Ends the run early, with its report so far. No sink commits.
  std::stop_token stop;
  /// Ends it cleanly: what has been read is joined, or a checkpoint is taken, and the sinks commit. No input
  /// ends, so no row is released.
  std::stop_token drain;
  std::optional<Checkpointing> checkpointing;
  /// Whether the inputs are told how far they have been read, which moves a Kafka group's offsets.
  bool commits_inputs = true;
  StatusBoard* status = nullptr;
  /// Whether the report gets its `stages`, at the price of some system calls for each step.
  bool times_stages = false;
  /// If set, it is told of each row that a join finds unmatched or late, by one thread at a time.
  std::function<void(const UnmatchedRow&)> on_unmatched;
  /// How many of them it need be told of, for each side of a join.
  std::uint64_t most_unmatched = std::numeric_limits<std::uint64_t>::max();
  /// For idleness, grace and stalls. It never goes back.
  std::function<std::int64_t()> now_ns = steady_now_ns;
  /// At most one of the two.
  Witness* witness = nullptr;
  Tracer* tracer = nullptr;

  // None of these changes an answer.
  /// Into how many parts a join divides its keys; 0 leaves that to the number of threads.
  std::size_t shards = 0;
  Spilling spilling;
  /// For the spills that no checkpoint has. By default they go to the folder for temporary files.
  state::Shelf* scratch = nullptr;
};

/// Runs a plan to the end of its inputs, and commits its sinks. Throws an Error if the run fails.
Report execute(const plan::Plan& plan, Connectors& connectors, const Settings& settings);

}  // namespace tenon::run
