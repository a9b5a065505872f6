#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "run/graph.h"
#include "run/monitor.h"
#include "run/sequencer.h"
#include "run/stage_times.h"

namespace tenon::run {

class Checkpoints;

/// Runs a graph on identical workers. Each takes the work that is furthest downstream, so a block tends to go
/// from the file to the output on one core, while it is in that core's cache.
///
/// Whatever a scan or an operator gives is numbered, and is carried by any worker through the transforms that
/// follow. Operators take it in the order of the numbers: what is early waits in its channel, and its worker
/// goes on to something else. Only at a sink may a worker wait for its turn, and only for a moment.
class Scheduler {
 public:
  /// The checkpoints may be null.
  Scheduler(Graph& graph, Sequencer& sequencer, Reader& reader, Problems& problems, const Settings& settings,
            Checkpoints* checkpoints);

  /// Returns when every sink has had its last row, or it is asked to stop. Throws the first failure of any
  /// worker.
  void run();
  void report(Report& report) const;

 private:
  using Lock = Monitor::Lock;

  struct Addresses {
    std::uintptr_t first = 0;
    std::size_t count = 0;
  };

  struct Message {
    bool has_arrived = false;
    /// Null if no row was left, or if it is a step's end.
    std::unique_ptr<Parcel> parcel;
    std::optional<Progress> progress;
    /// A worker has lined up with it, and no other may serve it.
    bool is_claimed = false;
  };

  struct Channel {
    /// From the message numbered `taken` on.
    std::deque<Message> messages;
    std::uint64_t taken = 0;
    bool has_finished_step = false;
  };

  /// The running state of a scan or an operator.
  struct Stage final : Outlet {
    void emit(std::function<Batch()> make) override { scheduler->emit(*this, std::move(make)); }
    void unwind_if_stopping() override { scheduler->unwind_if_stopping(); }
    void wait_for_batches() override { scheduler->wait_for_batches(*this); }
    void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) override {
      scheduler->parallel_for(*this, count, task);
    }

    Scheduler* scheduler = nullptr;
    std::size_t vertex = 0;
    Operator* op = nullptr;
    std::vector<Channel> inputs;
    std::vector<Progress> progress;
    /// The channels that its output reaches.
    std::vector<std::pair<Stage*, Channel*>> outputs;
    std::vector<bool> is_downstream;
    std::uint64_t given = 0;
    /// Its batches that workers are making.
    std::size_t in_making = 0;
    /// The workers that have claimed one of its messages.
    std::size_t lined_up = 0;
    /// Where the last claimed message had the bytes that it leaves over. They may have been freed.
    Addresses left_over;
    /// One of them has given up, and it has taken no message since.
    bool is_stalled = false;
    std::uint64_t steps = 0;
    /// The one that ran it last, whose cache has its state. A sink has none worth waiting for.
    std::optional<std::thread::id> worker;
    bool is_running = false;
    bool has_ended = false;
    std::optional<std::int64_t> posted_at_ns;
    StageTimes::Account* time = nullptr;
    StageTimes::Account* shard_time = nullptr;
  };

  /// A batch to make and carry to the next operators.
  struct Delivery {
    std::size_t vertex;
    std::uint64_t number;
    std::function<Batch()> make;
  };

  /// A `parallel_for` that is under way.
  struct Fork {
    const Stage& stage;
    FunctionRef<void(std::size_t)> task;
    std::size_t count;
    std::size_t started = 0;
    std::size_t finished = 0;
  };

  static void bring_into_cache(std::span<const char> bytes, Addresses left_over);
  void trace_outputs(Stage& stage, std::size_t vertex);
  void work();
  bool is_at_rest() const;
  bool is_drained() const;
  void take_checkpoint(Lock& lock);
  /// Does one piece of work, if there is any. A stage that waits for room, or for its last shards, helps only
  /// with what is downstream.
  bool work_once(Lock& lock, const Stage* waiting);
  bool serve_first(Lock& lock, FunctionRef<bool(const Stage&)> is_wanted, bool may_wait);
  template <class Work>
  void unlocked(Lock& lock, StageTimes::Account* time, Work work);
  void stop(std::exception_ptr failure);

  void help(Lock& lock, Fork& fork);
  void deliver(Lock& lock);
  void sequence(Lock& lock);
  void fetch(Lock& lock, Reader::Fetch claimed);
  bool can_sequence() const;

  /// Returns whether it claimed a message, which it has then served or given up.
  bool line_up(Lock& lock, Stage& sink);
  bool wait_for_turn(Lock& lock, Stage& sink, std::uint64_t number);
  bool is_backed_up(const Stage& stage) const;
  std::optional<std::size_t> ready_input(const Stage& stage) const;
  void serve(Lock& lock, Stage& stage, std::size_t input);
  void finish_step(Lock& lock, Stage& stage);
  void post_status(Stage& stage, const Progress& progress) const;
  void end_step(Stage& stage, const Progress& progress);

  void emit(Stage& stage, std::function<Batch()> make);
  void parallel_for(Stage& stage, std::size_t count, FunctionRef<void(std::size_t)> task);
  void unwind_if_stopping();
  void wait_for_batches(Stage& stage);
  bool is_calm() const;
  /// By a worker, and by any other thread.
  void announce_work();
  void announce_news();
  void become_idle();
  void wait_idly(Lock& lock);

  void carry(std::size_t vertex, std::uint64_t number, const Batch& batch);
  void carry(std::size_t vertex, std::uint64_t number, const Progress& progress);
  void post(const Graph::Edge& edge, std::uint64_t number, Message message);

  std::vector<Graph::Vertex>& vertices_;
  const Storage& storage_;
  Sequencer& sequencer_;
  Reader& reader_;
  Problems& problems_;
  const std::size_t threads_;
  const Settings& settings_;
  Checkpoints* const checkpoints_;
  StageTimes times_;
  StageTimes::Account* decode_time_;
  StageTimes::Account* sequence_time_;
  StageTimes::Account* gather_time_;
  StageTimes::Account* encode_time_;
  StageTimes::Account* prefetch_time_;
  StageTimes::Account* checkpoint_time_ = nullptr;
  /// For each source.
  std::vector<StageTimes::Account*> read_times_;

  // The monitor guards all that follows.
  Monitor monitor_;
  /// One for each vertex; a transform's is not used.
  std::vector<Stage> stages_;
  std::deque<Delivery> deliveries_;
  std::vector<Fork*> forks_;
  /// These too, and those whose last tasks are still running.
  std::size_t open_forks_ = 0;
  std::uint64_t steps_ = 0;
  /// Whether the last step was a small one, after which every input was caught up.
  bool is_caught_up_ = false;
  bool is_sequencing_ = false;
  /// The last step settles, and no other follows until the checkpoint is taken.
  bool is_settling_ = false;
  /// Whether anything has arrived since the sequencer last had nothing to give.
  bool may_have_step_ = true;
  /// The workers that are not waiting.
  std::size_t busy_ = 0;
  /// Those that wait for room for a stage's output.
  std::size_t backed_up_ = 0;
  std::size_t open_sinks_ = 0;
  bool is_stopping_ = false;
  bool has_drained_ = false;
  std::exception_ptr failure_;
};

}  // namespace tenon::run
