#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "plan/plan.h"
#include "run/problems.h"
#include "run/report.h"
#include "run/rows.h"
#include "run/storage.h"

// The sequencer divides the input into steps. Along each edge a step is any number of batches, then one
// Progress.
namespace tenon::run {

/// What is known of a node's output before the run.
struct Facts {
  /// The sources behind it, in ascending order. One that comes by several ways stands twice.
  std::vector<std::size_t> sources;
  /// Whether a join, a group or a sort lies between them and it.
  bool is_result = false;
  /// Whether any of them may give live rows.
  bool live = false;
  /// Whether its rows are updates and deletes of a source that `changes`. A row that gives no result then
  /// gives a delete, of what an earlier one may have given.
  bool changes = false;
  /// For each column.
  std::vector<Clock> clocks;
};

/// What a step is made with. All of it outlives the step.
struct Context {
  const plan::Plan& plan;
  const plan::Node& node;
  /// What later steps use of this one's output. It may give more, and must give that.
  const Needs& needs;
  const std::vector<Facts>& all_facts;
  Problems& problems;
  Storage& storage;
  /// Into how many parts a keyed step may divide its work.
  std::size_t shards = 1;

  const Schema& input_schema(std::size_t input) const { return plan.nodes[node.inputs[input]].schema; }
  const Facts& input_facts(std::size_t input) const { return all_facts[node.inputs[input]]; }
  Slots slots() const { return needs.slots(); }
  join::Observer* observer(std::size_t join) const {
    return problems.tracer() != nullptr ? &problems.tracer()->observer(join) : nullptr;
  }
};

/// What a tracer, if there is one, reads of a node's rows.
inline void add_needs_of(const Tracer* tracer, plan::NodeId node, Needs& needs) {
  if (tracer == nullptr) return;
  needs.add_origin();
  for (const expr::ExprPtr& condition : tracer->conditions(node)) needs.add(condition);
}

/// A step with no state and one input. Any number of threads may use it at once.
class Transform {
 public:
  virtual ~Transform() = default;

  virtual Needs needs() const = 0;
  virtual Batch apply(Batch batch) const = 0;
  virtual Progress pass(const Progress& input) const = 0;
};

/// A batch on its way to an operator, with whatever the operator could work out beforehand.
struct Parcel {
  Parcel() = default;
  Parcel(Parcel&&) = default;
  Parcel& operator=(Parcel&&) = default;
  virtual ~Parcel() = default;

  /// The encoded rows, if it is for a sink.
  virtual std::span<const char> bytes_to_write() const { return {}; }
  /// The end of those, as far as it may wait for the sink's next write.
  virtual std::span<const char> bytes_left_over() const { return {}; }

  Batch batch;
};

/// Where an operator gives its results.
class Outlet {
 public:
  virtual ~Outlet() = default;

  /// Adds a batch of about `limits::chunk_rows` to the output. Any thread may make it, later, so `make` must
  /// own what it reads; the batches keep their order. While many are outstanding, the caller does later
  /// steps' work before this returns, which bounds memory however many results one row has. Calls may come
  /// from the tasks of a `parallel_for` at the same time.
  virtual void emit(std::function<Batch()> make) = 0;

  /// Runs the tasks on this thread and on any that are free.
  virtual void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) = 0;

  /// For long work that may give no results. The two above do this too.
  virtual void unwind_if_stopping() = 0;

  /// Returns once every batch so far has been made, or never will be, so that what their functions read may
  /// go.
  virtual void wait_for_batches() = 0;
};

inline auto in_parallel(Outlet& outlet) {
  return
      [&outlet](std::size_t count, FunctionRef<void(std::size_t)> task) { outlet.parallel_for(count, task); };
}

/// How an operator wants its inputs read.
struct Reading {
  /// For each input: whether the order of its rows, across its partitions, can change the answer.
  std::vector<bool> ordered;
  /// Whether the order across the inputs can too.
  bool interleaved = false;
  /// An input whose stored rows are all needed before any result.
  std::optional<std::size_t> load_first;
  /// For each of two inputs: a row is not kept if the other's watermark is this far past its time already.
  std::optional<std::array<Int128, 2>> reach_ns;
};

/// A step that takes its batches in order. But for `prepare`, one thread at a time uses it. Within a step,
/// the batches of one input come in order, and those of different inputs in any order, which must not change
/// the answer.
class Operator {
 public:
  virtual ~Operator() = default;

  /// For messages and the report, such as "the interval join of o and p".
  virtual std::string name() const = 0;
  virtual Needs needs(std::size_t input) const = 0;
  virtual Reading reading() const { return {}; }

  /// The work on a batch that needs no state, on any thread. The batch has rows.
  virtual std::unique_ptr<Parcel> prepare(std::size_t input, Batch batch) const;

  virtual void accept(std::size_t input, std::unique_ptr<Parcel> parcel, Outlet& outlet) = 0;

  /// Ends a step, and gives the results that are due. Once all inputs have ended it is not called again.
  virtual Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) = 0;

  /// Whether it will give no more rows, whatever comes. It then ends without waiting for its inputs.
  virtual bool is_satisfied() const { return false; }

  /// The run has failed or is given up: ends any wait for a server, now or later. Any thread, and quick.
  virtual void interrupt() {}

  /// For the status.
  virtual std::size_t kept_bytes() const { return 0; }
  virtual void report(Report& /*report*/) const {}
};

inline std::unique_ptr<Parcel> Operator::prepare(std::size_t /*input*/, Batch batch) const {
  auto parcel = std::make_unique<Parcel>();
  parcel->batch = std::move(batch);
  return parcel;
}

}  // namespace tenon::run
