#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/function_ref.h"
#include "pipeline/chunk.h"
#include "pipeline/hub.h"
#include "tenon/dead_letter.h"
#include "tenon/options.h"
#include "tenon/report.h"

namespace tenon::detail {

class HoldingsWriter;
class Traits;
struct Restoring;

/// What the nodes of one pipeline share.
struct Context {
  std::shared_ptr<Hub> hub = std::make_shared<Hub>();
  std::function<void(const DeadLetter&)> on_dead_letter;
  std::function<void(std::string_view)> on_warning;
  /// False under a Driver, which neither sleeps nor starts a thread.
  bool may_block = true;
  std::stop_token stop;
  /// When the step began.
  Time now = 0;
  /// Whether more live items wait to be read in this step.
  bool has_backlog = false;
  /// After so many stored items, the live ones and the other parts of the graph have their turn.
  std::size_t step_items = 4 * chunk_items;
  bool has_checkpoints = false;
  /// In the last step before the checkpoint of a stop.
  bool is_stopping = false;

  /// A step may be long, and `now` long past.
  Time clock_time() const {
    const Hub::Lock lock = hub->lock();
    return hub->now();
  }
};

std::string message_of(const std::exception_ptr& error);

/// What a node asks of one of its inputs.
struct Demand {
  Appetite appetite;
  /// It takes them to store them, and not for a user's function.
  bool keeps_items = false;
  bool times = false;
  /// The order of its items across their sources can change the answer.
  bool order = false;
  /// So can the way that they interleave with those of the other inputs.
  bool interleaving = false;
  /// The node would have to keep the other inputs' items until it has these.
  bool first = false;
  /// So it would if neither has a watermark.
  bool first_on_ties = false;
  /// Its items need not be kept if the other input's watermark is this far past their times when they come.
  std::optional<Time> reach;
};

/// An item that something went wrong with, as far as it is known.
struct Subject {
  AnyItem item;
  std::size_t side = 0;
  AnyItem key;
};

/// One step of a pipeline. Items go through the graph depth first, by `accept`; after each chunk that a
/// source gives, every node is asked to `advance`, each after its inputs.
class Node {
 public:
  struct Edge {
    Node* to = nullptr;
    std::size_t input = 0;
  };

  struct Counters {
    std::uint64_t received = 0;
    std::uint64_t emitted = 0;
    std::uint64_t failed = 0;
    std::uint64_t retries = 0;

    bool operator==(const Counters&) const = default;
  };

  /// `its_type` is that of the items that it emits, or null for a sink.
  Node(Graph& its_graph, std::string its_kind, std::vector<Node*> its_inputs, const ItemType* its_type);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  // Before the run.

  /// Asked once `wants_times` is known.
  virtual Demand demand(std::size_t /*input*/) const { return {.times = wants_times}; }
  /// Whether it emits the very items that it gets.
  virtual bool passes_items() const { return false; }
  /// Whether each result follows from one item, in the order of the items.
  virtual bool keeps_order() const { return true; }
  /// Whether it counts what becomes of each input's items.
  virtual bool has_ledger() const { return false; }
  /// Called once its inputs are prepared. Refuses options that are wrong.
  virtual void prepare() {}

  // During the run.

  virtual void accept(std::size_t input, const Chunk& chunk) = 0;
  /// Emits what is due, and sets `progress`.
  virtual void advance() { progress = inputs[0]->progress; }
  /// Whether the sources that lead here must pause.
  virtual bool is_full() const { return false; }
  /// When to advance, if nothing comes before.
  virtual Time deadline() const { return end_of_time; }
  /// The run is asked to stop: the last chance to emit.
  virtual void stop() {}
  /// The run is over, however it went. All nodes wake whoever waits for them, and then all end what they run.
  virtual void interrupt() noexcept {}
  virtual void shut_down() noexcept {}
  virtual void count(NodeReport& report) const;

  // For checkpoints, between two steps.

  virtual Counters counters() const { return {received, emitted_, failed_, retries_}; }
  void resume_from(const Counters& saved);
  /// A node that has none has one input, and may come and go between runs. It is asked none of the rest.
  virtual bool has_state() const { return true; }
  /// Refuses what can't be saved.
  virtual void describe(Traits& /*traits*/) const {}
  /// The little that it knows beside its counters, its progress and its holdings.
  virtual void save(ByteWriter& /*out*/) const {}
  /// Asked only if its counters, its progress or what `save` writes have changed.
  virtual void save_holdings(HoldingsWriter& /*out*/) {}
  /// It has its counters and its progress already.
  virtual void restore(Restoring& /*in*/) {}

  // When something is wrong.

  /// Its name as it stands in a message.
  std::string label() const;
  [[noreturn]] void refuse(std::string_view problem) const;
  void refuse_unless(bool holds, std::string_view problem) const {
    if (!holds) refuse(problem);
  }
  [[noreturn]] void fail(const std::exception_ptr& error) const;
  void warn(std::string_view message) const;

  /// In a catch block: follows the policy. Returns whether a retry got through.
  bool recover(FunctionRef<void()> again, const Subject& subject);
  /// What the policy says once no retry is left.
  void give_up(const Subject& subject, const std::exception_ptr& error,
               DeadLetter::Reason reason = DeadLetter::Reason::error);
  void set_aside(const Subject& subject, DeadLetter::Reason reason, std::string message,
                 const std::exception_ptr& error = nullptr) const;
  Time backoff(unsigned retry) const;
  /// Whether an item must outlast a call that fails.
  bool keeps_originals() const { return policy.retries > 0 || policy.then == OnError::dead_letter; }

  Graph& graph;
  Context& context;
  const std::string kind;
  const std::vector<Node*> inputs;
  const ItemType* type;
  std::string name;
  bool is_named = false;
  ErrorPolicy policy;

  // These are worked out before it is prepared. It may change the last three then.
  std::vector<Edge> edges;
  bool wants_times = false;
  bool is_live = false;
  bool is_endless = false;
  bool gives_owned_items = true;

  Progress progress;
  std::uint64_t received = 0;

 protected:
  /// Only the last of the nodes that follow may move from the items.
  void emit(const Chunk& chunk);

  std::uint64_t emitted_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t retries_ = 0;
};

}  // namespace tenon::detail
