#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "run/spill.h"
#include "state/checkpoint_folder.h"

namespace tenon::run {

/// Stands around each step that has state. It keeps that within the memory limit, by a Spill, and gives it to
/// checkpoints.
///
/// A checkpoint of a large state is the last one's tape, with the input since then added. Once that has grown
/// past twice the state, the next checkpoint has the state alone again.
class Keeper final : public Operator {
 public:
  /// What a checkpoint has of it.
  struct Saved {
    enum class Form : std::uint8_t { fresh, in_memory, spilled, ended };

    std::string name;
    Fit fit;
    Form form = Form::fresh;
    /// Whether its tapes have input, and whether some of that has not given its results yet.
    bool has_input = false;
    bool has_work = false;
    /// The columns of the results that it holds back, if it does.
    std::optional<std::vector<std::string>> held_columns;
    std::string_view body;

    static Saved read(ByteReader& in);
  };

  Keeper(std::function<std::unique_ptr<Stateful>()> make, const Context& context);

  std::string name() const override { return name_; }
  Needs needs(std::size_t input) const override { return needs_[input]; }
  Reading reading() const override { return reading_; }
  std::unique_ptr<Parcel> prepare(std::size_t input, Batch batch) const override;
  void accept(std::size_t input, std::unique_ptr<Parcel> parcel, Outlet& outlet) override;
  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override;
  bool is_satisfied() const override { return was_restored_ended_ || (working_ && working_->is_satisfied()); }
  void interrupt() override;
  std::size_t kept_bytes() const override;
  void report(Report& report) const override;

  /// Why it can't take over that state, as a sentence with no full stop.
  std::optional<std::string> misfit(const Saved& saved) const;
  /// Whether only the step that saved it can bring its input into the state.
  bool needs_settling(const Saved& saved) const { return saved.has_input && !fit_.can_replay(saved.fit); }
  /// Before the run. Problems must be muted.
  void restore(const Saved& saved, state::CheckpointFolder& folder);

  /// For a rebuild: later steps get as far as they had, and no further. How far a step holds its watermarks
  /// back depends on how its rows were cut into batches.
  void refill_like(const Saved& saved);
  /// The next step that settles leaves no input waiting, and the checkpoint after it has none.
  void settle_thoroughly() { is_thorough_ = true; }
  /// After a step that settles, or before the first. With `is_complete`, no state is needed any more.
  void save(state::Draft& draft, bool is_complete);

 private:
  struct Prepared;
  struct Refill {
    std::vector<Watermark> watermarks;
    /// Whether it holds the rows that the saved one held, so that those watermarks are true of it too.
    bool holds_the_same = false;
  };

  Fit own_fit() const;
  std::vector<std::string> result_columns() const;
  void replace_working(std::shared_ptr<Stateful> step);
  void make_room(Outlet& outlet);
  /// Returns what takes the state.
  Saver& begin_spill(Outlet& outlet);
  void end_spill(Outlet& outlet);
  void note_in_log(std::span<const Progress> inputs);
  void drop_log_if_long();
  void snapshot();
  void replay(state::Tape& tape);

  StepIdentity step_;
  /// Null while it is spilled. Other threads read both of these under the mutex.
  std::shared_ptr<Stateful> working_;
  std::uint64_t generation_ = 0;
  mutable std::mutex mutex_;

  const std::string name_;
  const Reading reading_;
  std::vector<Needs> needs_;
  Fit fit_;
  std::optional<KeyHasher> hasher_;
  StepCounts counts_;
  std::optional<Spill> spill_;
  bool has_told_of_spill_ = false;

  /// What the working operator has been given.
  std::uint64_t given_rows_ = 0;
  std::uint64_t given_bytes_ = 0;
  std::vector<Watermark> passed_;
  bool is_fresh_ = true;
  bool has_ended_ = false;
  bool was_restored_ended_ = false;
  bool is_thorough_ = false;
  std::optional<Refill> refill_;

  /// The tape of the last checkpoint, while input is added to it.
  state::TapePtr log_;
  /// A replay counts for itself, since when a row is released depends on timing.
  std::string counts_before_log_;
  bool log_has_input_ = false;
  bool step_has_rows_ = false;
  bool has_unsettled_log_ = false;
  std::vector<Progress> logged_step_;
  std::uint64_t bytes_since_checkpoint_ = 0;
};

}  // namespace tenon::run
