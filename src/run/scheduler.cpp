#include "run/scheduler.h"

#include <algorithm>
#include <chrono>

#include "base/sleep.h"
#include "run/checkpoints.h"

namespace tenon::run {
namespace {

/// Unwinds an operator whose results are no longer wanted.
struct Stopped {};

constexpr std::size_t calm_rows = 1024;

/// Writing to a file is about an eighth of the work. Fewer workers than this seldom wait for it.
constexpr std::size_t threads_to_line_up = 8;
/// The one that writes, and the next.
constexpr std::size_t most_lined_up = 2;
/// A shorter write is not worth passing the turn to another worker.
constexpr std::size_t bytes_to_line_up = std::size_t{64} << 10;
/// A few writes to the page cache. One that takes longer waits for a reader, a disk or a core.
constexpr std::chrono::microseconds longest_wait_for_turn{200};

std::jthread start_ticker(std::function<void()> tick) {
  return std::jthread([tick = std::move(tick)](const std::stop_token& done) {
    while (sleep_unless_stopped(std::chrono::nanoseconds(limits::tick_ns), done)) tick();
  });
}

}  // namespace

Scheduler::Scheduler(Graph& graph, Sequencer& sequencer, Reader& reader, Problems& problems,
                     const Settings& settings, Checkpoints* checkpoints)
    : vertices_(graph.vertices()),
      storage_(graph.storage()),
      sequencer_(sequencer),
      reader_(reader),
      problems_(problems),
      threads_(settings.threads),
      settings_(settings),
      checkpoints_(checkpoints),
      times_(settings.times_stages),
      stages_(vertices_.size()) {
  for (const Feed& feed : sequencer.feeds())
    read_times_.push_back(times_.open("read " + feed.source().name, feed.partitions() == 1));
  decode_time_ = times_.open("decode", false);
  sequence_time_ = times_.open("sequence", true);
  gather_time_ = times_.open("gather and evaluate", false);
  encode_time_ = times_.open("encode", false);
  prefetch_time_ = times_.open("prefetch for the write", false);
  if (checkpoints != nullptr) checkpoint_time_ = times_.open("checkpoint", true);
  for (std::size_t id = 0; id < vertices_.size(); ++id) {
    Stage& stage = stages_[id];
    stage.scheduler = this;
    stage.vertex = id;
    stage.op = vertices_[id].op.get();
    if (stage.op == nullptr) continue;
    stage.inputs = std::vector<Channel>(vertices_[id].inputs);
    stage.progress.resize(vertices_[id].inputs);
    stage.time = times_.open(stage.op->name(), true);
    stage.shard_time = times_.open("the shards of " + stage.op->name(), false);
    open_sinks_ += vertices_[id].is_sink ? 1 : 0;
  }
  for (std::size_t id = stages_.size(); id-- > 0;) {
    stages_[id].is_downstream.resize(stages_.size());
    if (!vertices_[id].transform) trace_outputs(stages_[id], id);
  }
}

void Scheduler::trace_outputs(Stage& stage, std::size_t vertex) {
  for (const Graph::Edge& edge : vertices_[vertex].edges) {
    if (vertices_[edge.to].transform) {
      trace_outputs(stage, edge.to);
      continue;
    }
    Stage& next = stages_[edge.to];
    stage.outputs.emplace_back(&next, &next.inputs[edge.input]);
    stage.is_downstream[edge.to] = true;
    for (std::size_t id = edge.to; id < stages_.size(); ++id) {
      if (next.is_downstream[id]) stage.is_downstream[id] = true;
    }
  }
}

void Scheduler::run() {
  if (open_sinks_ == 0) return;
  const std::stop_callback on_stop(settings_.stop, [this] {
    const Lock lock = monitor_.lock();
    stop(nullptr);
    monitor_.announce_change();
  });
  const auto wake = [this] {
    const Lock lock = monitor_.lock();
    may_have_step_ = true;
    announce_news();
  };
  const std::stop_callback on_drain(settings_.drain, wake);
  const std::jthread ticker = sequencer_.has_endless_inputs() ? start_ticker(wake) : std::jthread();
  reader_.on_wake([this] {
    const Lock lock = monitor_.lock();
    announce_news();
  });
  if (settings_.pushes != nullptr) settings_.pushes->on_arrival(wake);
  {
    std::vector<std::jthread> workers;
    try {
      while (workers.size() + 1 < threads_) workers.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // The system allows no more threads. Those that it gave do the same work.
    }
    work();
  }
  reader_.on_wake(nullptr);
  if (settings_.pushes != nullptr) settings_.pushes->on_arrival(nullptr);
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::report(Report& report) const {
  times_.report(report);
  report.was_stopped = open_sinks_ > 0;
  report.was_drained = report.was_stopped && has_drained_;
}

void Scheduler::work() {
  Lock lock = monitor_.lock();
  ++busy_;
  while (!is_stopping_) {
    if (work_once(lock, nullptr)) continue;
    if (!is_drained()) {
      wait_idly(lock);
      continue;
    }
    has_drained_ = true;
    stop(nullptr);
    monitor_.announce_change();
  }
  --busy_;
}

bool Scheduler::is_at_rest() const {
  return !is_sequencing_ && std::ranges::all_of(stages_, [this](const Stage& stage) {
    return stage.op == nullptr || stage.has_ended || stage.steps == steps_;
  });
}

bool Scheduler::is_drained() const { return is_at_rest() && sequencer_.is_drained(); }

void Scheduler::take_checkpoint(Lock& lock) {
  is_sequencing_ = true;
  bool goes_on = true;
  unlocked(lock, checkpoint_time_, [&] { goes_on = checkpoints_->take(); });
  is_sequencing_ = is_settling_ = false;
  may_have_step_ = true;
  if (goes_on) return;
  has_drained_ = true;
  stop(nullptr);
  monitor_.announce_change();
}

bool Scheduler::work_once(Lock& lock, const Stage* waiting) {
  for (Fork* fork : forks_) {
    if (fork->started == fork->count || (waiting != nullptr && !waiting->is_downstream[fork->stage.vertex]))
      continue;
    help(lock, *fork);
    return true;
  }
  // Another worker's stage is taken over only when nothing else is left: cores may not even share a cache.
  const auto comes_first = [waiting, own = std::this_thread::get_id()](const Stage& stage) {
    return waiting != nullptr ? waiting->is_downstream[stage.vertex] : stage.worker.value_or(own) == own;
  };
  if (serve_first(lock, comes_first, /*may_wait=*/waiting == nullptr)) return true;
  if (!deliveries_.empty()) {
    deliver(lock);
    return true;
  }
  if (waiting != nullptr) return false;
  if (is_settling_ && is_at_rest()) {
    take_checkpoint(lock);
    return true;
  }
  if (can_sequence()) {
    sequence(lock);
    return true;
  }
  if (std::optional<Reader::Fetch> claimed = reader_.claim()) {
    fetch(lock, std::move(*claimed));
    return true;
  }
  return serve_first(lock, [](const Stage& /*stage*/) { return true; }, /*may_wait=*/true);
}

// The last stages go first, as they make room for the others.
bool Scheduler::serve_first(Lock& lock, FunctionRef<bool(const Stage&)> is_wanted, bool may_wait) {
  for (std::size_t id = stages_.size(); id-- > 0;) {
    if (!is_wanted(stages_[id])) continue;
    const bool is_free = !stages_[id].is_running && stages_[id].lined_up == 0;
    if (vertices_[id].is_sink && (may_wait || is_free) && line_up(lock, stages_[id])) return true;
    const std::optional<std::size_t> input = ready_input(stages_[id]);
    if (!input) continue;
    serve(lock, stages_[id], *input);
    return true;
  }
  return false;
}

template <class Work>
void Scheduler::unlocked(Lock& lock, StageTimes::Account* time, Work work) {
  std::exception_ptr failure;
  lock.unlock();
  try {
    const StageTimes::Charge charge(time);
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  Monitor::relock(lock);
  if (failure) stop(failure);
  announce_work();
}

// Only the first reason to stop counts: the rest follow from it.
void Scheduler::stop(std::exception_ptr failure) {
  if (std::exchange(is_stopping_, true)) return;
  failure_ = std::move(failure);
  if (open_sinks_ == 0 || has_drained_) return;
  problems_.interrupt();
  for (const Stage& stage : stages_) {
    if (stage.op != nullptr) stage.op->interrupt();
  }
}

// While the inputs are caught up, a step has so few rows that waking a second worker takes longer than the
// step. The worker that has made the work does it too.
bool Scheduler::is_calm() const {
  return is_caught_up_ && !is_stopping_ && backed_up_ == 0 && open_forks_ == 0;
}

void Scheduler::announce_work() {
  if (!is_calm()) monitor_.announce_change();
}

void Scheduler::announce_news() { is_calm() ? monitor_.announce_to_one() : monitor_.announce_change(); }

// A stage that waits for room goes on when no one is left who could make any.
void Scheduler::become_idle() {
  if (--busy_ == 0 && backed_up_ > 0) announce_work();
}

void Scheduler::wait_idly(Lock& lock) {
  const StageTimes::Charge charge(nullptr);
  become_idle();
  monitor_.wait_for_change(lock, !is_calm());
  ++busy_;
}

void Scheduler::help(Lock& lock, Fork& fork) {
  const std::size_t index = fork.started++;
  unlocked(lock, fork.stage.shard_time, [&] { fork.task(index); });
  ++fork.finished;
}

void Scheduler::deliver(Lock& lock) {
  Delivery delivery = std::move(deliveries_.front());
  deliveries_.pop_front();
  Stage& stage = stages_[delivery.vertex];
  ++stage.in_making;
  unlocked(lock, gather_time_,
           [&] { carry(delivery.vertex, delivery.number, std::exchange(delivery.make, nullptr)()); });
  --stage.in_making;
}

bool Scheduler::can_sequence() const {
  if (is_sequencing_ || is_settling_ || !may_have_step_) return false;
  const std::uint64_t most_steps = (2 * threads_) + 1;
  return std::ranges::none_of(stages_, [&](const Stage& stage) {
    return stage.op != nullptr && !stage.has_ended && steps_ - stage.steps >= most_steps;
  });
}

void Scheduler::sequence(Lock& lock) {
  is_sequencing_ = true;
  may_have_step_ = false;
  std::optional<Sequencer::Step> step;
  unlocked(lock, sequence_time_,
           [&] { step = sequencer_.next(checkpoints_ != nullptr && checkpoints_->is_due()); });
  is_sequencing_ = false;
  if (!step) return;
  may_have_step_ = true;
  ++steps_;
  is_settling_ = step->front().progress.settles;
  is_caught_up_ =
      sequencer_.has_endless_inputs() && std::ranges::all_of(*step, [](const Sequencer::Share& share) {
        return share.progress.caught_up && share.row_count < calm_rows;
      });
  for (Sequencer::Share& share : *step) {
    Stage& scan = stages_[share.vertex];
    if (share.rows) deliveries_.push_back({share.vertex, scan.given++, std::move(share.rows)});
    carry(share.vertex, scan.given++, share.progress);
  }
}

void Scheduler::fetch(Lock& lock, Reader::Fetch claimed) {
  unlocked(lock, read_times_[claimed.source], [&] { reader_.read(claimed); });
  if (claimed.read.block) unlocked(lock, decode_time_, [&] { reader_.decode(claimed); });
  may_have_step_ = true;
}

// A processor drops prefetches that come in a tight loop, but the reads pace them.
void Scheduler::bring_into_cache(std::span<const char> bytes, Addresses left_over) {
  const volatile char* first = bytes.data();
  const std::size_t count = std::min(bytes.size(), limits::largest_block_bytes);
  const std::size_t count_before = std::min(left_over.count, count);
  const std::uintptr_t first_before = left_over.first + left_over.count - count_before;
  for (std::size_t at = 0; at < count; at += cache_line_bytes) {
    first[at];
    if (at < count_before) __builtin_prefetch(reinterpret_cast<const void*>(first_before + at), 0, 2);
  }
}

// A write takes a quarter longer if its bytes are far from its core, and no other write can go on meanwhile.
// So two workers take turns: while one writes, the other brings the next bytes into its own cache.
bool Scheduler::line_up(Lock& lock, Stage& sink) {
  if (threads_ < threads_to_line_up || sink.lined_up == most_lined_up || sink.is_stalled || is_calm())
    return false;
  Channel& channel = sink.inputs[0];
  const auto next = std::ranges::find_if(channel.messages, [](const Message& message) {
    return !message.has_arrived || (message.parcel && !message.is_claimed &&
                                    message.parcel->bytes_to_write().size() >= bytes_to_line_up);
  });
  if (next == channel.messages.end() || !next->has_arrived) return false;
  next->is_claimed = true;
  const std::uint64_t number = channel.taken + static_cast<std::uint64_t>(next - channel.messages.begin());
  ++sink.lined_up;
  const std::span<const char> bytes = next->parcel->bytes_to_write();
  const std::span<const char> end = next->parcel->bytes_left_over();
  const Addresses before =
      std::exchange(sink.left_over, {reinterpret_cast<std::uintptr_t>(end.data()), end.size()});
  unlocked(lock, prefetch_time_, [&] { bring_into_cache(bytes, before); });
  if (wait_for_turn(lock, sink, number)) {
    serve(lock, sink, 0);
  } else {
    channel.messages[number - channel.taken].is_claimed = false;
    sink.is_stalled = true;
  }
  --sink.lined_up;
  return true;
}

// To sleep would take longer than the write, and lose the cache.
bool Scheduler::wait_for_turn(Lock& lock, Stage& sink, std::uint64_t number) {
  const StageTimes::Charge charge(nullptr);
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_turn;
  while (!is_stopping_) {
    if (sink.inputs[0].taken == number && !sink.is_running) return true;
    if (ready_input(sink)) {
      serve(lock, sink, 0);
    } else if (std::chrono::steady_clock::now() < deadline) {
      monitor_.spin_for_change(lock);
    } else {
      break;
    }
  }
  return false;
}

bool Scheduler::is_backed_up(const Stage& stage) const {
  const std::uint64_t most_messages = (4 * threads_) + 2;
  return std::ranges::any_of(stage.outputs, [&](const auto& output) {
    return !output.first->has_ended && stage.given - output.second->taken >= most_messages;
  });
}

std::optional<std::size_t> Scheduler::ready_input(const Stage& stage) const {
  if (stage.is_running || stage.has_ended) return std::nullopt;
  for (std::size_t input = 0; input < stage.inputs.size(); ++input) {
    const Channel& channel = stage.inputs[input];
    if (channel.has_finished_step || channel.messages.empty()) continue;
    if (const Message& next = channel.messages.front(); next.has_arrived && !next.is_claimed)
      return is_backed_up(stage) ? std::nullopt : std::optional(input);
  }
  return std::nullopt;
}

void Scheduler::serve(Lock& lock, Stage& stage, std::size_t input) {
  Channel& channel = stage.inputs[input];
  Message message = std::move(channel.messages.front());
  channel.messages.pop_front();
  ++channel.taken;
  stage.is_running = true;
  stage.is_stalled = false;
  if (!vertices_[stage.vertex].is_sink) stage.worker = std::this_thread::get_id();
  if (message.parcel) {
    unlocked(lock, stage.time, [&] { stage.op->accept(input, std::move(message.parcel), stage); });
  } else if (message.progress) {
    stage.progress[input] = std::move(*message.progress);
    channel.has_finished_step = true;
  }
  if (stage.op->is_satisfied()) {
    end_step(stage, {std::vector<Watermark>(vertices_[stage.vertex].width), true, true});
  } else if (std::ranges::all_of(stage.inputs, &Channel::has_finished_step)) {
    finish_step(lock, stage);
  }
  stage.is_running = false;
  announce_work();
}

void Scheduler::finish_step(Lock& lock, Stage& stage) {
  Progress progress;
  unlocked(lock, stage.time, [&] {
    progress = stage.op->finish_step(stage.progress, stage);
    if (settings_.status != nullptr) post_status(stage, progress);
  });
  if (is_stopping_) return;
  // An input that has ended takes no part in later steps.
  for (std::size_t input = 0; input < stage.inputs.size(); ++input) {
    stage.inputs[input].has_finished_step = stage.progress[input].ended;
    stage.progress[input].settles = false;
  }
  end_step(stage, progress);
}

void Scheduler::post_status(Stage& stage, const Progress& progress) const {
  const std::int64_t now_ns = progress.now_ns;
  if (stage.posted_at_ns && now_ns - *stage.posted_at_ns < StatusBoard::between_posts_ns && !progress.ended)
    return;
  stage.posted_at_ns = now_ns;
  StepStatus status{stage.op->name(), progress.ended ? 0 : stage.op->kept_bytes()};
  stage.op->report(status.report);
  settings_.status->post(stage.vertex, std::move(status), storage_.spilled_bytes);
}

void Scheduler::end_step(Stage& stage, const Progress& progress) {
  ++stage.steps;
  carry(stage.vertex, stage.given++, progress);
  stage.has_ended = progress.ended;
  if (stage.has_ended && vertices_[stage.vertex].is_sink && --open_sinks_ == 0) stop(nullptr);
}

void Scheduler::emit(Stage& stage, std::function<Batch()> make) {
  Lock lock = monitor_.lock();
  deliveries_.push_back({stage.vertex, stage.given++, std::move(make)});
  announce_work();
  while (!is_stopping_ && is_backed_up(stage)) {
    if (work_once(lock, &stage)) continue;
    if (busy_ == 1) break;
    ++backed_up_;
    wait_idly(lock);
    --backed_up_;
  }
  if (is_stopping_) throw Stopped();
}

void Scheduler::unwind_if_stopping() {
  const Lock lock = monitor_.lock();
  if (is_stopping_) throw Stopped();
}

void Scheduler::wait_for_batches(Stage& stage) {
  Lock lock = monitor_.lock();
  const auto is_own = [&stage](const Delivery& delivery) { return delivery.vertex == stage.vertex; };
  while (!is_stopping_ && std::ranges::any_of(deliveries_, is_own)) deliver(lock);
  if (is_stopping_) std::erase_if(deliveries_, is_own);
  ++open_forks_;
  while (stage.in_making > 0) wait_idly(lock);
  --open_forks_;
}

void Scheduler::parallel_for(Stage& stage, std::size_t count, FunctionRef<void(std::size_t)> task) {
  if (count == 1) {
    task(0);
    return;
  }
  Fork fork{stage, task, count};
  Lock lock = monitor_.lock();
  forks_.push_back(&fork);
  ++open_forks_;
  announce_work();
  while (fork.started < count) help(lock, fork);
  std::erase(forks_, &fork);
  while (fork.finished < count) {
    if (is_stopping_ || !work_once(lock, &stage)) wait_idly(lock);
  }
  --open_forks_;
  if (is_stopping_) throw Stopped();
}

void Scheduler::carry(std::size_t vertex, std::uint64_t number, const Batch& batch) {
  for (const Graph::Edge& edge : vertices_[vertex].edges) {
    const Graph::Vertex& next = vertices_[edge.to];
    Batch own = batch.rows == 0 ? Batch{} : edge.select(batch);
    if (next.transform) {
      carry(edge.to, number, own.rows == 0 ? own : next.transform->apply(std::move(own)));
      continue;
    }
    const StageTimes::Charge charge(next.is_sink ? encode_time_ : gather_time_);
    Message message{true, own.rows == 0 ? nullptr : next.op->prepare(edge.input, std::move(own))};
    const Lock lock = monitor_.lock();
    post(edge, number, std::move(message));
    announce_work();
  }
}

void Scheduler::carry(std::size_t vertex, std::uint64_t number, const Progress& progress) {
  for (const Graph::Edge& edge : vertices_[vertex].edges) {
    if (const auto& transform = vertices_[edge.to].transform) {
      carry(edge.to, number, transform->pass(progress));
    } else {
      post(edge, number, {true, nullptr, progress});
    }
  }
}

void Scheduler::post(const Graph::Edge& edge, std::uint64_t number, Message message) {
  if (stages_[edge.to].has_ended) return;
  Channel& channel = stages_[edge.to].inputs[edge.input];
  const std::size_t position = number - channel.taken;
  if (position >= channel.messages.size()) channel.messages.resize(position + 1);
  channel.messages[position] = std::move(message);
}

}  // namespace tenon::run
