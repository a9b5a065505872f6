#include "pipeline/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "pipeline/graph.h"

namespace tenon::detail {
namespace {

class InboxInlet final : public Inlet {
 public:
  explicit InboxInlet(std::shared_ptr<Inbox> inbox) : inbox_(std::move(inbox)) {}
  ~InboxInlet() override { inbox_->close(); }

  PushResult push(void* item, bool may_wait) override { return inbox_->push(&item, 1, may_wait); }
  void close() override { inbox_->close(); }

 private:
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace

Source::Source(Graph& its_graph, SourceSpec spec)
    : Node(its_graph, "source", {}, spec.type), spec_(std::move(spec)) {
  name = spec_.name;
  is_named = true;
}

Source::Source(Graph& its_graph, SourceSpec spec, std::unique_ptr<Elements> elements)
    : Source(its_graph, std::move(spec)) {
  elements_ = std::move(elements);
  gives_owned_items = elements_->are_owned;
}

Source::Source(Graph& its_graph, SourceSpec spec, std::unique_ptr<Generator> generator)
    : Source(its_graph, std::move(spec)) {
  const std::size_t capacity = spec_.options.capacity;
  if (capacity == 0 || capacity > limits::source_capacity)
    refuse(fmt::format("its capacity must be from 1 to {}", limits::source_capacity));
  inbox_ = std::make_shared<Inbox>(context.hub, *type, capacity, name);
  if (generator) pump_.emplace(*this, std::move(generator), *inbox_);
  is_endless = is_live = !spec_.options.finite && !(pump_ && pump_->is_stored());
}

TimeOptions Source::time_options() const {
  return {spec_.options.disorder, spec_.options.idle_timeout, spec_.options.max_jump};
}

void Source::prepare() {
  check(*this, time_options());
  refuse_unless(!wants_times || !spec_.has_other_timestamp,
                "the timestamp of its items is not a std::chrono time; pass a function that gives one");
  refuse_unless(spec_.time || !(spec_.options.disorder || spec_.options.max_jump),
                "its items have no time but that of their arrival, so they can have no disorder and no "
                "max_jump; pass a function that gives their time");
  refuse_unless(spec_.time || !wants_times || !elements_,
                "its items are joined or windowed by time, but have no member named timestamp; pass a "
                "function that gives "
                "their time, as in source(name, orders, &Order::placed)");
  if (!inbox_) return;
  const Hub::Lock lock = context.hub->lock();
  if (wants_times && !spec_.time) inbox_->note_times_of_arrival();
  inbox_->look();
  if (!is_live) return;
  stored_left_ = size_hint_ = inbox_->waiting();
  is_live = !inbox_->event();
}

void Source::begin(bool by_item) {
  if (spec_.time && (wants_times || (by_item && spec_.options.disorder)))
    clock_.emplace(*this, spec_.time, time_options());
  if (elements_) stored_left_ = size_hint_ = elements_->open();
}

void Source::start() {
  if (pump_ && !has_ended_ && !pump_->is_stored() && context.may_block) pump_->start_thread();
}

void Source::fill() {
  if (!pump_ || !is_live || has_ended_ || context.may_block) return;
  {
    const Hub::Lock lock = context.hub->lock();
    inbox_->look();
  }
  pump_->fill();
}

void Source::look() {
  if (inbox_) inbox_->look();
}

Source::Stored Source::next_stored() {
  if (inbox_ && !is_live) {
    const auto look_again = [this] {
      const Hub::Lock lock = context.hub->lock();
      inbox_->look();
    };
    do {
      if (inbox_->waiting() == 0) look_again();
      if (inbox_->waiting() == 0 && pump_) {
        pump_->fill();
        look_again();
      }
    } while (pass_over() && !context.stop.stop_requested());
    if (inbox_->waiting() > 0) return Stored::ready;
    if (has_event()) take_event();
    if (!has_ended_) return Stored::awaited;
  } else if (stored_left_ > 0) {
    return Stored::ready;
  }
  has_stored_items_ = false;
  has_ended_ = !is_live;
  return Stored::exhausted;
}

std::size_t Source::give_stored(std::size_t most) {
  const bool is_counted = elements_ || is_live;
  const std::size_t count = std::min(most, is_counted ? stored_left_ : inbox_->waiting());
  if (is_counted) stored_left_ -= count;
  if (inbox_) {
    give_from_inbox(count, false);
  } else {
    elements_->next(items_.data(), count);
    give({items_.data(), count, gives_owned_items});
  }
  return count;
}

std::optional<std::uint64_t> Source::next_arrival() const {
  if (has_stored_items_ || has_ended_) return std::nullopt;
  if (inbox_->waiting() > 0) return inbox_->arrival(0).number;
  return has_event() ? std::optional(inbox_->event()->number) : std::nullopt;
}

std::size_t Source::give_live(std::size_t most, std::uint64_t before_arrival) {
  std::size_t count = 0;
  while (count < std::min(most, inbox_->waiting()) && inbox_->arrival(count).number < before_arrival) ++count;
  if (count > 0) {
    give_from_inbox(count, true);
  } else {
    take_event();
  }
  return count;
}

// Whoever feeds it may have closed it only because of the stop, and a checkpoint would make that its end for
// ever.
bool Source::has_event() const {
  return inbox_->event() &&
         !(context.has_checkpoints && (context.is_stopping || context.stop.stop_requested()));
}

void Source::take_event() {
  const std::exception_ptr failure = inbox_->event()->failure;
  if (!failure && items_to_pass_ > 0) {
    throw Error(
        fmt::format("{} has ended after {} items, but had given {} by the checkpoint. If it goes on from "
                    "resume_position, set replays to false",
                    label(), received - items_to_pass_, received));
  }
  has_ended_ = !failure;
  if (!failure) return;
  give_up({}, failure);
  ++failures_;
  get_past_failure();
}

void Source::get_past_failure() {
  inbox_->clear_failure();
  const Hub::Lock lock = context.hub->lock();
  context.hub->announce();
}

void Source::give_from_inbox(std::size_t count, bool are_live) {
  for (std::size_t i = 0; i < count; ++i) items_[i] = inbox_->item(i);
  give({.items = items_.data(), .size = count, .is_owned = true, .is_live = are_live});
  inbox_->pop(items_.data(), count);
}

// A stored item arrives when it is read.
Time Source::time_of_arrival(std::size_t offset) const {
  const bool has_arrived = is_live && !has_stored_items_ && offset < inbox_->waiting();
  return has_arrived ? std::max(inbox_->arrival(offset).time, progress.watermark) : context.now;
}

void Source::give(Chunk chunk) {
  received += chunk.size;
  failures_to_pass_ = 0;
  if (clock_) {
    chunk = clock_->assign(chunk);
  } else if (wants_times) {
    for (std::size_t i = 0; i < chunk.size; ++i) times_[i] = time_of_arrival(i);
    chunk.times = times_.data();
  }
  emit(chunk);
}

void Source::advance() {
  if (has_ended_) {
    progress = Progress::at_end();
  } else if (clock_) {
    progress = clock_->progress(!has_stored_items_,
                                !has_stored_items_ && inbox_->waiting() == 0 && items_to_pass_ == 0);
  } else if (wants_times) {
    progress = {time_of_arrival(0), !has_stored_items_, std::nullopt, true};
  } else {
    progress.is_caught_up = !has_stored_items_;
  }
}

void Source::interrupt() noexcept {
  if (inbox_) inbox_->wake_writers();
  if (pump_) pump_->ask_to_stop();
}

void Source::shut_down() noexcept {
  if (pump_) pump_->stop_thread();
  const Hub::Lock lock = context.hub->lock();
  look();
}

void Source::count(NodeReport& report) const {
  Node::count(report);
  if (inbox_ && !has_ended_ && inbox_->waiting() > items_to_pass_)
    report.received += inbox_->waiting() - items_to_pass_;
  if (pump_) report.retries += pump_->retries();
}

Node& add_source(Graph& graph, SourceSpec spec, std::unique_ptr<Elements> elements) {
  return graph.add<Source>(graph, std::move(spec), std::move(elements));
}

Node& add_source(Graph& graph, SourceSpec spec, std::unique_ptr<Generator> generator) {
  return graph.add<Source>(graph, std::move(spec), std::move(generator));
}

Node& add_source(Graph& graph, SourceSpec spec, std::shared_ptr<Inlet>& inlet) {
  auto& source = graph.add<Source>(graph, std::move(spec), std::unique_ptr<Generator>());
  inlet = std::make_shared<InboxInlet>(source.inbox());
  return source;
}

}  // namespace tenon::detail
