#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "pipeline/holdings.h"
#include "pipeline/manifest.h"
#include "tenon/checkpoint.h"

namespace tenon::detail {

/// Restores a graph from a folder, and saves it there between two steps. The state is written on the
/// pipeline's thread, and synced on another while the run goes on.
class Checkpointer {
 public:
  /// Locks the folder, and reads its manifest.
  Checkpointer(Graph& graph, std::string folder, const CheckpointOptions& options, state::FileSystem& files);
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer() { close(); }

  /// Any thread.
  std::uint64_t resume_position(std::string_view source) const;

  /// Once the nodes are prepared, and before any item is read. If it refuses, it has changed nothing.
  void begin();
  /// Starts one if it is due, and throws what the last has failed with.
  void after_step();
  /// When `after_step` has something to do.
  Time deadline() const { return may_have_changed_ && !syncer_.joinable() ? due_ : end_of_time; }
  /// Returns when the state is safe.
  void take();
  /// Waits for a sync that is under way, and unlocks the folder.
  void close() noexcept;

 private:
  struct Keeper {
    Keeper(Node& its_node, state::Shelf& shelf)
        : node(its_node), traits(its_node), holdings(its_node, shelf) {}

    Node& node;
    Traits traits;
    HoldingsWriter holdings;
  };

  void resume();
  void check_names() const;
  void restore(Node& node, Time pause);
  [[noreturn]] void refuse(std::string_view subject, std::string_view misfit) const;

  /// Returns false if nothing has changed since the last.
  bool write();
  void make_safe();
  /// Waits for `make_safe`, and tells the hooks.
  void conclude();
  using MarkHook = std::function<void(std::string_view)> CheckpointHooks::*;
  void give_marks(const Manifest& manifest, MarkHook hook) const;

  Graph& graph_;
  Context& context_;
  const Time interval_;
  /// It outlives the tapes, which the next two hold.
  std::optional<state::CheckpointFolder> folder_;
  std::map<std::string, Keeper> keepers_;
  std::optional<state::Draft> draft_;
  /// The one that the run resumes from, and the last that it has written.
  std::optional<Manifest> resumed_;
  Manifest last_;

  Time due_ = end_of_time;
  bool may_have_changed_ = false;
  std::thread syncer_;
  std::atomic<bool> has_synced_ = false;
  std::exception_ptr sync_failure_;
};

}  // namespace tenon::detail
