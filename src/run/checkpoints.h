#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "run/engine.h"
#include "run/graph.h"
#include "run/keeper.h"
#include "run/kept_outputs.h"
#include "run/sequencer.h"

namespace tenon::run {

/// Resumes a run from its last checkpoint, and takes new ones. It opens the run's sinks, to stand around
/// them.
///
/// A checkpoint is taken between two steps, while the run waits: the state goes to tapes, and the outputs are
/// marked. The rest is done beside the run: all of that is synced, the manifest is written, the commit point
/// takes its results, the folder switches, and the other transactional outputs take theirs.
class Checkpoints final : public Connectors {
 public:
  /// The arguments outlive it.
  Checkpoints(const plan::Plan& plan, Connectors& connectors, const Settings& settings);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  OpenSource open_source(const plan::Source& source, const Wanted& wanted) override;
  std::unique_ptr<Sink> open_sink(const plan::Sink& sink, const Schema& schema) override;
  std::unique_ptr<Store> open_store(const plan::Lookup& lookup, const std::vector<bool>& columns) override;

  /// Once the sinks are open: finds the checkpoint that counts, and throws if the run can't go on from it.
  void choose(Graph& graph, Problems& problems);
  Sequencer::Resuming resuming() const;
  /// Once the sources are open: restores the state. Only then does it change the folder and the outputs.
  void begin(Sequencer& sequencer, Reader& reader);
  /// Whether an earlier run has finished the job.
  bool is_complete() const { return saved_ && saved_->is_complete && !is_rebuilding(); }

  /// These two are called by one thread at a time, and throw what has gone wrong beside the run.
  bool is_due();
  /// After a step that settles has gone through. Returns whether the run goes on.
  bool take();

  /// After the run. Returns once the last checkpoint is committed.
  void finish(Report& report);
  /// Ends the work beside the run. It must come before anything that it was given goes.
  void abandon() noexcept;

 private:
  /// The sections of a manifest's body.
  struct Manifest {
    explicit Manifest(std::string_view body);

    std::string_view note;
    bool is_complete = false;
    std::vector<SavedOutput> outputs;
    SavedInputs inputs;
    std::string_view places;
    std::string_view rejections;
    std::vector<Keeper::Saved> steps;
  };

  bool is_rebuilding() const { return saved_ && options_.purpose == Checkpointing::Purpose::rebuild; }
  KeptOutput* output_at(const std::string& destination) const;
  void settle_prepared();
  std::optional<std::string> misfit() const;
  bool needs_settling() const;
  void restore();
  bool wants_stop() const;
  std::uint64_t activity() const;
  void save(bool is_complete);
  void commit(const state::Draft& draft, const SavedInputs& inputs);
  void wait();

  const plan::Plan& plan_;
  Connectors& connectors_;
  const Settings& settings_;
  const Checkpointing& options_;
  state::CheckpointFolder& folder_;

  std::vector<KeptOutput*> outputs_;
  std::vector<std::unique_ptr<KeptOutput>> side_outputs_;
  KeptOutput* commit_point_ = nullptr;
  std::vector<Keeper*> keepers_;
  Problems* problems_ = nullptr;
  Sequencer* sequencer_ = nullptr;
  Reader* reader_ = nullptr;

  std::string saved_body_;
  std::optional<Manifest> saved_;
  std::optional<std::uint64_t> resumed_from_;
  std::int64_t taken_at_ns_ = 0;
  std::uint64_t activity_ = 0;
  bool has_saved_at_stop_ = false;
  /// Whether the last checkpoint has results that were delivered after it.
  bool has_spent_results_ = false;
  std::future<void> committing_;
};

}  // namespace tenon::run
