#include "tenon/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "pipeline/checkpointer.h"
#include "pipeline/runner.h"

namespace tenon {

detail::Graph& detail::graph_of(Pipeline& pipeline) { return *pipeline.graph_; }

Pipeline::Pipeline() : graph_(std::make_unique<detail::Graph>()) {}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::on_dead_letter(std::function<void(const DeadLetter&)> sink) {
  graph_->check_is_open();
  graph_->context.on_dead_letter = std::move(sink);
}

void Pipeline::on_warning(std::function<void(std::string_view)> sink) {
  graph_->check_is_open();
  graph_->context.on_warning = std::move(sink);
}

void Pipeline::checkpoint_to(std::string folder, const CheckpointOptions& options) {
  graph_->checkpoint_to(std::move(folder), options, state::real_file_system());
}

std::uint64_t Pipeline::resume_position(std::string_view source) const {
  if (graph_->checkpointer() == nullptr) throw UsageError("call checkpoint_to before resume_position");
  return graph_->checkpointer()->resume_position(source);
}

void Pipeline::on_checkpoint(std::string name, CheckpointHooks hooks) {
  graph_->check_is_open();
  if (graph_->hooks.contains(name))
    throw UsageError(fmt::format("there are checkpoint hooks \"{}\" already", printable(name)));
  graph_->hooks[std::move(name)] = std::move(hooks);
}

Report Pipeline::run(const std::stop_token& stop) {
  detail::Runner runner(*graph_, std::nullopt, stop);
  while (!runner.is_complete() && !stop.stop_requested()) {
    if (!runner.step() && !runner.is_complete()) runner.wait();
  }
  runner.stop();
  return report();
}

Report Pipeline::report() const { return graph_->report(); }

Driver::Driver(Pipeline& pipeline, Timestamp start)
    : runner_(std::make_unique<detail::Runner>(
          detail::graph_of(pipeline), saturate(start.time_since_epoch().count()), std::stop_token())) {}
Driver::~Driver() = default;

bool Driver::step() { return runner_->step(); }

void Driver::drain() {
  while (step()) {
  }
}

Timestamp Driver::now() const { return Timestamp(Duration(runner_->graph().context.clock_time())); }

void Driver::set_time(Timestamp time) {
  detail::Hub& hub = *runner_->graph().context.hub;
  const detail::Hub::Lock lock = hub.lock();
  hub.manual_time = std::max(hub.now(), saturate(time.time_since_epoch().count()));
}

void Driver::advance(Duration span) {
  drain();
  set_time(Timestamp(Duration(shifted(now().time_since_epoch().count(), span.count()))));
  drain();
}

std::optional<Timestamp> Driver::next_deadline() const {
  const Time deadline = runner_->deadline();
  return deadline == end_of_time ? std::nullopt : std::optional(Timestamp(Duration(deadline)));
}

void Driver::on_work(std::function<void()> wake) {
  detail::Hub& hub = *runner_->graph().context.hub;
  const detail::Hub::Lock lock = hub.lock();
  hub.on_news = std::move(wake);
  if (hub.has_news && hub.on_news) hub.on_news();
}

void Driver::checkpoint() { runner_->checkpoint(); }

bool Driver::is_complete() const { return runner_->is_complete(); }

Report Driver::finish() {
  runner_->close_push_sources();
  drain();
  return runner_->graph().report();
}

Report Driver::stop() {
  runner_->stop();
  return runner_->graph().report();
}

}  // namespace tenon
