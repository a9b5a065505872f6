#include "run/quiet_inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"

namespace tenon::run {
namespace {

/// None if the node does not go by time.
std::optional<join::Wait> wait_of(const plan::Node& node) {
  if (const auto* join = std::get_if<plan::Join>(&node.step); join != nullptr && join->rules.is_timed())
    return join->rules.enriches() ? join->rules.asof.wait : join::Wait::watermark;
  if (const auto* join = std::get_if<plan::AggregateJoin>(&node.step)) return join->wait;
  const auto* group = std::get_if<plan::Group>(&node.step);
  return group != nullptr && group->time ? std::optional(join::Wait::watermark) : std::nullopt;
}

}  // namespace

QuietInputs::QuietInputs(const plan::Plan& plan, std::deque<Feed>& feeds, Problems& problems)
    : feeds_(feeds), problems_(problems), inputs_(plan.sources.size()) {
  find_companions(plan);
}

void QuietInputs::find_companions(const plan::Plan& plan) {
  const std::vector<Facts> facts = facts_of(plan);
  // For each node, the sources that reach it through no step that goes by time.
  std::vector<std::vector<std::size_t>> untimed(plan.nodes.size());
  for (std::size_t id = 0; id < plan.nodes.size(); ++id) {
    const plan::Node& node = plan.nodes[id];
    std::vector<std::size_t>& sources = untimed[id];
    if (const auto* scan = std::get_if<plan::Scan>(&node.step)) sources = {scan->source};
    for (const plan::NodeId input : node.inputs)
      std::ranges::copy(untimed[input], std::back_inserter(sources));
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    const std::optional<join::Wait> wait = wait_of(node);
    if (!wait) continue;
    for (const std::size_t source : facts[id].sources)
      inputs_[source].is_waited_for |= wait == join::Wait::watermark;
    for (const std::size_t source : std::exchange(sources, {}))
      std::ranges::copy(facts[id].sources, std::back_inserter(inputs_[source].companions));
  }
}

void QuietInputs::carry_idle_inputs(std::int64_t now_ns) {
  for (std::size_t source = 0; source < inputs_.size(); ++source)
    inputs_[source].is_idle = feeds_[source].update_idleness();
  for (std::size_t source = 0; source < inputs_.size(); ++source) {
    if (inputs_[source].is_idle) {
      carry(source, now_ns);
    } else {
      inputs_[source].rule.wake();
    }
  }
}

void QuietInputs::carry(std::size_t source, std::int64_t now_ns) {
  Input& input = inputs_[source];
  Feed& feed = feeds_[source];
  std::optional<Int128> active_ns;
  Int128 furthest_ns = feed.furthest_ns();
  for (const std::size_t other : input.companions) {
    const Feed& companion = feeds_[other];
    if (!companion.is_clocked() || companion.has_ended()) continue;
    if (inputs_[other].is_idle) {
      if (companion.is_stirring()) return;
      furthest_ns = std::max(furthest_ns, companion.furthest_ns());
    } else {
      const Int128 watermark_ns = companion.in_ns(companion.watermark().time);
      active_ns = std::min(active_ns.value_or(watermark_ns), watermark_ns);
    }
  }
  const auto start_ns = furthest_ns > feed.in_ns(start_of_time) ? std::optional(furthest_ns) : std::nullopt;
  if (const auto watermark_ns = input.rule.carried_to(active_ns, start_ns, now_ns, now_ns))
    feed.carry_to(*watermark_ns);
}

const Cursor* QuietInputs::hindmost_of(std::size_t source) const {
  const Cursor* own = feeds_[source].hindmost();
  if (own == nullptr) return nullptr;
  const Int128 own_ns = feeds_[source].in_ns(own->watermark().time);
  const auto is_further_behind = [&](std::size_t other) {
    const Cursor* cursor = feeds_[other].hindmost();
    return cursor != nullptr && feeds_[other].in_ns(cursor->watermark().time) < own_ns;
  };
  return std::ranges::any_of(inputs_[source].companions, is_further_behind) ? nullptr : own;
}

std::vector<std::size_t> QuietInputs::hindmost_partitions() const {
  std::vector<std::size_t> partitions;
  for (std::size_t source = 0; source < inputs_.size(); ++source) {
    if (const Cursor* cursor = hindmost_of(source)) partitions.push_back(cursor->partition);
  }
  return partitions;
}

void QuietInputs::warn_of_stalls(std::int64_t now_ns) {
  for (std::size_t source = 0; source < inputs_.size(); ++source) {
    const Feed& feed = feeds_[source];
    if (!inputs_[source].is_waited_for || !feed.source().options || feed.source().idle_timeout_ns) continue;
    const Cursor* cursor = hindmost_of(source);
    if (cursor == nullptr || !feed.is_resting(*cursor) ||
        now_ns - cursor->resting_since_ns < limits::stall_ns ||
        std::ranges::count(warned_of_, cursor->partition) > 0)
      continue;
    warned_of_.push_back(cursor->partition);
    problems_.warn(
        fmt::format("{} has given no row for {}, and holds the watermark of \"{}\" back, so the results that "
                    "wait for that do not come out. To go on without a quiet partition, give the stream an "
                    "idle_timeout.",
                    printable_place(problems_.partition_name(cursor->partition)), span_text(limits::stall_ns),
                    printable(feed.source().name)));
  }
}

}  // namespace tenon::run
