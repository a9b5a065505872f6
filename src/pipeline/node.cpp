#include "pipeline/node.h"

#include <fmt/core.h>

#include "base/names.h"
#include "base/sleep.h"
#include "pipeline/graph.h"
#include "tenon/error.h"

namespace tenon::detail {

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "something was thrown that is not a std::exception";
  }
}

Node::Node(Graph& its_graph, std::string its_kind, std::vector<Node*> its_inputs, const ItemType* its_type)
    : graph(its_graph),
      context(its_graph.context),
      kind(std::move(its_kind)),
      inputs(std::move(its_inputs)),
      type(its_type) {}

void Node::count(NodeReport& report) const {
  report.received = received;
  report.emitted = emitted_;
  report.failed = failed_;
  report.retries = retries_;
}

void Node::resume_from(const Counters& saved) {
  received = saved.received;
  emitted_ = saved.emitted;
  failed_ = saved.failed;
  retries_ = saved.retries;
}

void Node::emit(const Chunk& chunk) {
  if (chunk.size == 0) return;
  emitted_ += chunk.size;
  Chunk own = chunk;
  for (const Edge& edge : edges) {
    own.is_owned = chunk.is_owned && &edge == &edges.back();
    edge.to->received += chunk.size;
    edge.to->accept(edge.input, own);
  }
}

// A name that was made up says little, so the nearest one that was given goes with it.
std::string Node::label() const {
  if (is_named) return fmt::format("{} \"{}\"", kind, printable(name));
  const Node* before = inputs[0];
  while (!before->is_named) before = before->inputs[0];
  return fmt::format("{} (after \"{}\")", name, printable(before->name));
}

void Node::refuse(std::string_view problem) const {
  throw UsageError(fmt::format("{}: {}", label(), problem));
}

void Node::fail(const std::exception_ptr& error) const {
  const std::string message = fmt::format("{} failed: {}", label(), message_of(error));
  try {
    std::rethrow_exception(error);
  } catch (...) {
    std::throw_with_nested(Error(message));
  }
}

void Node::warn(std::string_view message) const {
  if (context.on_warning) context.on_warning(fmt::format("{}: {}", label(), message));
}

Time Node::backoff(unsigned retry) const {
  return saturate(Int128{policy.backoff.count()} << std::min(retry, 62U));
}

bool Node::recover(FunctionRef<void()> again, const Subject& subject) {
  std::exception_ptr error = std::current_exception();
  // The checkpoint of a stop would make it final that the item was given up early.
  const std::stop_token stop = context.has_checkpoints ? std::stop_token() : context.stop;
  for (unsigned retry = 0; retry < policy.retries; ++retry) {
    if (context.may_block && !sleep_unless_stopped(Duration(backoff(retry)), stop)) break;
    ++retries_;
    try {
      again();
      return true;
    } catch (...) {
      error = std::current_exception();
    }
  }
  give_up(subject, error);
  return false;
}

void Node::give_up(const Subject& subject, const std::exception_ptr& error, DeadLetter::Reason reason) {
  if (policy.then == OnError::fail) fail(error);
  ++failed_;
  if (policy.then == OnError::dead_letter) set_aside(subject, reason, message_of(error), error);
}

void Node::set_aside(const Subject& subject, DeadLetter::Reason reason, std::string message,
                     const std::exception_ptr& error) const {
  if (!context.on_dead_letter) return;
  DeadLetter letter;
  letter.reason = reason;
  letter.node = name;
  letter.side = subject.side;
  letter.message = std::move(message);
  letter.error = error;
  letter.key_ = subject.key;
  letter.items_[0] = subject.item;
  if (const Pair* pair = subject.item.get<Pair>()) {
    for (std::size_t side = 0; side < pair->items.size(); ++side)
      letter.items_[side] = {subject.item.type->sides[side].type, pair->items[side]};
  }
  try {
    context.on_dead_letter(letter);
  } catch (...) {
    std::throw_with_nested(Error(fmt::format("the dead-letter sink failed on an item of {}: {}", label(),
                                             message_of(std::current_exception()))));
  }
}

}  // namespace tenon::detail
