#include "flink/uses.h"

#include <algorithm>

namespace tenon::flink {
namespace {

/// Passes the uses of one node's columns back to its inputs.
struct UseFinder {
  const plan::Node& node;
  const Uses& own;
  std::vector<Uses>& all;

  Uses& input(std::size_t index = 0) const { return all[node.inputs[index]]; }

  static void mark(Uses& uses, const plan::ExprPtr& value, Use use = Use::value) {
    if (!value || use == Use::none) return;
    if (value->form == expr::Expr::Form::column) uses[value->column] = std::max(uses[value->column], use);
    for (const plan::ExprPtr& argument : value->arguments)
      mark(uses, argument, value->name == "cast" ? use : Use::value);
  }
  static void pass_on(const Uses& from, std::size_t first, Uses& to) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = std::max(to[i], from[first + i]);
  }
  static void mark_side(Uses& uses, const plan::JoinSide& side, Use time) {
    for (const plan::KeyPart& part : side.key) mark(uses, part.value);
    for (const plan::ExprPtr& part : side.primary_key) mark(uses, part);
    mark(uses, side.condition);
    mark(uses, side.time, time);
  }
  void pass_on_and_mark(const plan::ExprPtr& value, Use use = Use::value) const {
    pass_on(own, 0, input());
    mark(input(), value, use);
  }

  void operator()(const plan::Scan&) const {}
  void operator()(const plan::Filter& filter) const { pass_on_and_mark(filter.condition); }
  void operator()(const plan::Unnest& unnest) const { pass_on_and_mark(unnest.array); }
  void operator()(const plan::AssignWindows& assign) const { pass_on_and_mark(assign.time, Use::event_time); }
  void operator()(const plan::Limit&) const { pass_on(own, 0, input()); }
  void operator()(const plan::Sort& sort) const {
    for (const plan::SortKey& key : sort.keys) pass_on_and_mark(key.value);
  }
  void operator()(const plan::Union&) const {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) pass_on(own, 0, input(i));
  }
  void operator()(const plan::Project& project) const {
    for (std::size_t i = 0; i < own.size(); ++i) mark(input(), project.columns[i], own[i]);
  }

  void operator()(const plan::Join& join) const {
    Uses pair = own;
    mark(pair, join.condition);
    for (const join::Side side : join::both_sides) {
      pass_on(pair, side == join::left ? 0 : input().size() + (assigns_windows(join) ? 2 : 0), input(side));
      mark_side(input(side), join.sides[side], join.inherits_windows ? Use::value : Use::event_time);
    }
  }

  void operator()(const plan::Lookup& lookup) const {
    Uses pair = own;
    mark(pair, lookup.condition);
    pass_on(pair, 0, input());
    mark_side(input(), lookup.sides[join::left], Use::none);
  }

  void operator()(const plan::AggregateJoin& join) const {
    for (std::size_t i = 0; i < join.branches.size(); ++i)
      mark_side(input(i), join.branches[i], Use::event_time);
    for (const plan::BranchAggregate& part : join.aggregates)
      mark(input(part.branch), part.aggregate.argument);
    if (join.single_sided) pass_on(own, own.size() - input().size(), input());
  }

  void operator()(const plan::Group& group) const {
    for (const plan::ExprPtr& key : group.keys) mark(input(), key);
    const std::size_t first = own.size() - group.aggregates.size();
    for (std::size_t i = 0; i < group.aggregates.size(); ++i)
      mark(input(), group.aggregates[i].argument, std::min(own[first + i], Use::value));
    if (!group.inherits_windows) mark(input(), group.time, Use::event_time);
  }
};

}  // namespace

std::vector<Uses> find_uses(const plan::Plan& plan) {
  std::vector<Uses> all;
  for (const plan::Node& node : plan.nodes) all.emplace_back(node.schema.size(), Use::none);
  for (const plan::Sink& sink : plan.sinks) std::ranges::fill(all[sink.input], Use::value);
  for (std::size_t id = plan.nodes.size(); id-- > 0;)
    std::visit(UseFinder{plan.nodes[id], all[id], all}, plan.nodes[id].step);
  return all;
}

}  // namespace tenon::flink
