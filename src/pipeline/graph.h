#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "pipeline/node.h"
#include "tenon/checkpoint.h"

namespace tenon::state {
class FileSystem;
}

namespace tenon::detail {

class Checkpointer;

/// The nodes of a pipeline, each after its inputs.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  template <class Kind, class... Arguments>
  Kind& add(Arguments&&... arguments) {
    return static_cast<Kind&>(adopt(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)));
  }
  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }

  void checkpoint_to(std::string folder, const CheckpointOptions& options, state::FileSystem& files);
  /// Null if there are no checkpoints.
  Checkpointer* checkpointer() const { return checkpointer_.get(); }

  /// Throws a UsageError once it has been started.
  void check_is_open() const;
  /// Joins the nodes up, and prepares each. Throws a UsageError for one that is wrong.
  void start();
  /// Nothing more is pushed, generated, asked or saved.
  void shut_down() noexcept;

  /// Lets other threads see the nodes' counts.
  void publish(bool is_complete);
  Report report() const;

  Context context;
  std::map<std::string, CheckpointHooks> hooks;

 private:
  Node& adopt(std::unique_ptr<Node> node);
  void check_names() const;

  std::vector<std::unique_ptr<Node>> nodes_;
  std::unique_ptr<Checkpointer> checkpointer_;
  bool has_started_ = false;
  mutable std::mutex report_mutex_;
  Report report_;
};

}  // namespace tenon::detail
