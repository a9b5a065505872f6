#include "pipeline/runner.h"

#include <algorithm>

#include "pipeline/checkpointer.h"

namespace tenon::detail {

Runner::Runner(Graph& graph, std::optional<Time> manual_time, const std::stop_token& stop)
    : graph_(graph), context_(graph.context), checkpointer_(graph.checkpointer()) {
  graph.check_is_open();
  context_.may_block = !manual_time;
  context_.stop = stop;
  {
    const Hub::Lock lock = context_.hub->lock();
    context_.hub->manual_time = manual_time;
    context_.hub->runner = std::this_thread::get_id();
    context_.now = context_.hub->now();
  }
  or_end([&] {
    graph.start();
    is_prepared_ = true;
    for (const auto& node : graph.nodes()) {
      if (node->inputs.empty()) sources_.push_back(static_cast<Source*>(node.get()));
    }
    readings_ = Reading::plan(graph.nodes());
    for (Reading& reading : readings_) reading.begin();
    if (checkpointer_ != nullptr) {
      checkpointer_->begin();
      graph.publish(false);
    }
    for (Source* source : sources_) source->start();
  });
}

void Runner::or_end(FunctionRef<void()> action) {
  try {
    action();
  } catch (...) {
    end();
    throw;
  }
}

void Runner::end() noexcept {
  if (std::exchange(is_over_, true)) return;
  graph_.shut_down();
  if (is_prepared_) graph_.publish(is_complete_);
}

bool Runner::read() {
  {
    const Hub::Lock lock = context_.hub->lock();
    context_.hub->has_news = false;
    context_.hub->runner = std::this_thread::get_id();
    context_.hub->is_over |= context_.is_stopping;
    context_.now = context_.hub->now();
    for (Source* source : sources_) source->look();
  }
  bool has_read = false;
  for (Source* source : sources_) has_read |= source->pass_over();
  for (Reading& reading : readings_) has_read |= reading.step();
  return has_read;
}

bool Runner::step() {
  if (is_over_) return false;
  bool has_read = false;
  or_end([&] {
    for (Source* source : sources_) source->fill();
    has_read = read();
    const bool has_ended =
        std::ranges::all_of(graph_.nodes(), [](const auto& node) { return node->progress.has_ended(); });
    if (checkpointer_ != nullptr) has_ended ? checkpointer_->take() : checkpointer_->after_step();
    is_complete_ = has_ended;
  });
  if (is_complete_) {
    end();
    return false;
  }
  graph_.publish(false);
  const Hub::Lock lock = context_.hub->lock();
  return has_read || context_.hub->has_news;
}

Time Runner::deadline() const {
  Time first = checkpointer_ != nullptr && !is_over_ ? checkpointer_->deadline() : end_of_time;
  for (const auto& node : graph_.nodes()) {
    if (!is_over_ && !node->progress.has_ended()) first = std::min(first, node->deadline());
  }
  return first;
}

void Runner::wait() {
  const Time until = deadline();
  Hub::Lock lock = context_.hub->lock();
  context_.hub->wait_for_news(lock, until, context_.stop);
}

void Runner::close_push_sources() {
  for (const Source* source : sources_) {
    if (source->is_pushed()) source->inbox()->close();
  }
}

void Runner::checkpoint() {
  if (checkpointer_ == nullptr)
    throw UsageError("this pipeline has no checkpoint folder; call checkpoint_to");
  if (is_over_) throw UsageError("the run is over, so it can take no checkpoint");
  or_end([&] { checkpointer_->take(); });
}

void Runner::stop() {
  if (is_over_) return;
  or_end([&] {
    if (checkpointer_ == nullptr) {
      for (const auto& node : graph_.nodes()) node->stop();
      return;
    }
    // A live item that has been accepted may never come again, so all those are read, and no more are let in.
    context_.is_stopping = true;
    context_.step_items = 0;
    read();
    checkpointer_->take();
  });
  end();
}

}  // namespace tenon::detail
