#include "pipeline/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/names.h"
#include "pipeline/checkpointer.h"
#include "pipeline/reporting.h"
#include "pipeline/wiring.h"
#include "tenon/detail/nodes.h"
#include "tenon/error.h"

namespace tenon::detail {
namespace {

NodeReport blank_report(const Node& node) {
  return {.name = node.name,
          .kind = node.kind,
          .sides = std::vector<Counts>(node.has_ledger() ? node.inputs.size() : 0)};
}

}  // namespace

Graph::Graph() { context.on_warning = print_warning; }

// A node may hold items that point into those before it.
Graph::~Graph() {
  shut_down();
  while (!nodes_.empty()) nodes_.pop_back();
}

void Graph::checkpoint_to(std::string folder, const CheckpointOptions& options, state::FileSystem& files) {
  check_is_open();
  if (checkpointer_) throw UsageError("this pipeline has a checkpoint folder already");
  checkpointer_ = std::make_unique<Checkpointer>(*this, std::move(folder), options, files);
  context.has_checkpoints = true;
}

void Graph::check_is_open() const {
  if (has_started_)
    throw UsageError("this pipeline has been started; it runs once, and can't be changed after");
}

Node& Graph::adopt(std::unique_ptr<Node> node) {
  check_is_open();
  if (!node->is_named)
    node->name = default_name(node->kind, std::ranges::count(nodes_, node->kind, &Node::kind));
  for (const Node* input : node->inputs) {
    if (&input->graph != this) node->refuse(fmt::format("{} belongs to another pipeline", input->label()));
  }
  return *nodes_.emplace_back(std::move(node));
}

void Graph::check_names() const {
  std::set<std::string_view> names;
  for (const auto& node : nodes_) {
    node->refuse_unless(!node->name.empty(), "a name can't be empty");
    node->refuse_unless(names.insert(node->name).second, "another node has this name too");
  }
}

void Graph::start() {
  check_is_open();
  has_started_ = true;
  if (nodes_.empty()) throw UsageError("this pipeline has no source");
  check_names();
  wire(nodes_);
  publish(false);
}

void Graph::shut_down() noexcept {
  {
    const Hub::Lock lock = context.hub->lock();
    context.hub->is_over = true;
    context.hub->on_news = nullptr;
  }
  for (const auto& node : nodes_) node->interrupt();
  for (const auto& node : nodes_) node->shut_down();
  if (checkpointer_) checkpointer_->close();
}

void Graph::publish(bool is_complete) {
  const std::lock_guard lock(report_mutex_);
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (i == report_.nodes.size()) report_.nodes.push_back(blank_report(*nodes_[i]));
    nodes_[i]->count(report_.nodes[i]);
  }
  report_.is_complete = is_complete;
}

Report Graph::report() const {
  const std::lock_guard lock(report_mutex_);
  if (!report_.nodes.empty()) return report_;
  Report blank;
  for (const auto& node : nodes_) blank.nodes.push_back(blank_report(*node));
  return blank;
}

void set_name(Node& node, std::string name) {
  node.graph.check_is_open();
  node.name = std::move(name);
  node.is_named = true;
}

void set_policy(Node& node, const ErrorPolicy& policy) {
  node.graph.check_is_open();
  node.policy = policy;
}

}  // namespace tenon::detail
