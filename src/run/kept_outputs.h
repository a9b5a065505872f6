#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "run/sink.h"
#include "state/checkpoint_folder.h"

namespace tenon::run {

/// What a checkpoint has of an output.
struct SavedOutput {
  std::string destination;
  /// The names and types of its columns.
  std::string columns;
  std::uint64_t written = 0;
  bool is_transactional = false;
  bool is_commit_point = false;
  std::string mark;
  /// As `Draft::tape` wrote it: the results that it had not been given yet.
  std::string_view waiting;

  bool has_results() const { return ByteReader(waiting).get<std::uint64_t>() != 0; }
  static std::vector<SavedOutput> read_all(ByteReader& in);
};

/// Stands around a sink, or a file beside the results, in a run that has checkpoints.
class KeptOutput final : public Sink {
 public:
  /// `takes_results`: it is not for dead letters, which a rebuild leaves out by other means.
  KeptOutput(std::unique_ptr<Sink> sink, const std::string& name, const Schema& schema, bool takes_results,
             state::CheckpointFolder& folder);
  KeptOutput(Rewindable& file, state::CheckpointFolder& folder);

  Encoded encode(const Batch& batch) const override;
  void write(Encoded encoded) override;
  void tick() override;
  void interrupt() override;
  void prepare() override;
  void commit() override;

  const std::string& destination() const { return destination_; }
  bool takes_results() const { return takes_results_; }
  bool may_be_commit_point() const { return transactional_ != nullptr && transactional_->is_commit_point(); }
  /// Any thread.
  std::uint64_t written() const { return written_; }
  std::uint64_t waiting_bytes() const { return waiting_bytes_; }

  /// The last checkpoint that it has taken, if it is transactional. Only the first call asks.
  std::uint64_t last_delivered();
  /// Whether it lacks results of that checkpoint which only the query that made them can give it.
  bool needs_settling(const SavedOutput& saved, std::uint64_t checkpoint);
  /// Throws an Error if it can't go on from there. Changes nothing. With `may_repeat`, results go
  /// to one that no longer knows whether it has them.
  void take_over(const SavedOutput& saved, std::uint64_t checkpoint, bool may_repeat);
  /// The same, for one that the checkpoint does not know.
  void check_is_new();
  /// Gives it the results of that checkpoint, if it lacks them.
  void catch_up();
  /// Before the first write.
  void begin();
  /// While a rebuild makes results that it has had already.
  void mute(bool is_muted) { is_muted_ = is_muted; }

  /// Between writes. The two that follow finish the work, on any thread, before the next `save`.
  void save(state::Draft& draft, bool is_commit_point);
  void sync();
  /// Returns whether it had any results.
  bool deliver(std::uint64_t checkpoint);

 private:
  std::unique_ptr<Sink> sink_;
  Rewindable* rewindable_;
  Transactional* transactional_ = nullptr;
  bool is_whole_file_ = false;
  std::string destination_;
  std::string columns_;
  bool takes_results_ = false;
  state::CheckpointFolder& folder_;

  std::string mark_;
  bool has_begun_ = false;
  bool is_muted_ = false;
  std::optional<std::uint64_t> last_delivered_;
  std::optional<std::uint64_t> missed_checkpoint_;
  /// The results since the last `save`, and those before it.
  state::TapePtr waiting_;
  state::TapePtr leaving_;
  std::atomic<std::uint64_t> written_ = 0;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
};

}  // namespace tenon::run
