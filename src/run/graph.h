#pragma once

#include <memory>
#include <vector>

#include "run/operator.h"
#include "run/sink.h"

namespace tenon::run {

class Keeper;

/// A plan made ready to run. Its vertices are the plan's nodes, then its sinks.
class Graph {
 public:
  struct Edge {
    std::size_t to = 0;
    std::size_t input = 0;
    Needs needs;

    /// What goes along it of a batch: the columns that are needed, and deletes only if they are.
    Batch select(Batch batch) const;
  };

  /// A scan has neither a transform nor an operator.
  struct Vertex {
    std::unique_ptr<Transform> transform;
    std::unique_ptr<Operator> op;
    std::size_t inputs = 0;
    std::size_t width = 0;
    bool is_sink = false;
    std::vector<Edge> edges;
  };

  /// What the steps ask of one source.
  struct Scan {
    std::size_t vertex = 0;
    const Needs* needs = nullptr;
    /// Whether the order of its rows across its partitions can change an answer.
    bool ordered = false;
    /// Sources with one number are read together, row by row.
    std::optional<std::size_t> group;
    bool load_first = false;
  };

  /// Two sources that meet in a join, with its `Reading::reach_ns`.
  struct Meeting {
    std::array<std::size_t, 2> sources;
    std::array<Int128, 2> reach_ns;
  };

  /// `sinks` are those of the plan, in its order. All the arguments outlive the graph.
  Graph(const plan::Plan& plan, std::span<const std::unique_ptr<Sink>> sinks, Connectors& connectors,
        Problems& problems, Storage& storage, std::size_t shards);

  std::vector<Vertex>& vertices() { return vertices_; }
  /// Those of its operators that have state, in the order of the plan.
  const std::vector<Keeper*>& keepers() const { return keepers_; }
  const Storage& storage() const { return storage_; }
  const std::vector<Scan>& scans() const { return scans_; }
  const std::vector<Meeting>& meetings() const { return meetings_; }

 private:
  void connect(std::size_t vertex, std::span<const plan::NodeId> inputs);
  void note_reading(const Reading& reading, std::span<const plan::NodeId> inputs);
  void read_together(std::span<const std::size_t> sources);

  const Storage& storage_;
  std::vector<Facts> facts_;
  std::vector<Needs> needs_;
  std::vector<Vertex> vertices_;
  std::vector<Keeper*> keepers_;
  std::vector<Scan> scans_;
  std::vector<Meeting> meetings_;
  std::size_t groups_ = 0;
};

/// For each node.
std::vector<Facts> facts_of(const plan::Plan& plan);

/// Whether a source's rows may come after the query has begun.
bool is_live(const plan::Plan& plan, std::size_t source);

}  // namespace tenon::run
