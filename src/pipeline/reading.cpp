#include "pipeline/reading.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "pipeline/wiring.h"

namespace tenon::detail {
namespace {

void claim(Node& node, std::size_t part, std::map<const Node*, std::size_t>& parts) {
  if (!parts.try_emplace(&node, part).second) return;
  for (Node* input : node.inputs) claim(*input, part, parts);
  for (const Node::Edge& edge : node.edges) claim(*edge.to, part, parts);
}

void add_downstream(const Node& node, bool in_order, std::vector<const Node*>& found) {
  if (std::ranges::find(found, &node) != found.end() || (in_order && !node.keeps_order())) return;
  found.push_back(&node);
  for (const Node::Edge& edge : node.edges) add_downstream(*edge.to, in_order, found);
}

}  // namespace

std::vector<Reading> Reading::plan(std::span<const std::unique_ptr<Node>> nodes) {
  std::vector<Reading> readings;
  std::map<const Node*, std::size_t> parts;
  for (const auto& node : nodes) {
    if (!parts.contains(node.get())) {
      claim(*node, readings.size(), parts);
      readings.emplace_back();
    }
    readings[parts[node.get()]].nodes_.push_back(node.get());
  }
  for_each_from_sinks(nodes, [&](Node& node) {
    if (node.inputs.empty()) readings[parts[&node]].feeds_.push_back({&static_cast<Source&>(node)});
  });
  for (Reading& reading : readings) reading.plan_feeds();
  return readings;
}

void Reading::plan_feeds() {
  for (Feed& feed : feeds_) {
    add_downstream(*feed.source, false, feed.downstream);
    feed.pacer = feed.source;
  }
  for (const Node* node : nodes_) plan_order(*node);

  // A source's items may get their times only further on.
  const auto gives_times = [](const Node* node) {
    return node->passes_items() && node->wants_times && !node->demand(0).times;
  };
  for (Feed& feed : feeds_) {
    const auto timing = std::ranges::find_if(feed.downstream, gives_times);
    if (timing != feed.downstream.end() && !feed.source->wants_times && !feed.is_interleaved)
      feed.pacer = *timing;
  }
}

std::vector<Reading::Feed*> Reading::feeds_of(const Node& node, bool in_order) {
  std::vector<Feed*> found;
  for (Feed& feed : feeds_) {
    std::vector<const Node*> reached;
    add_downstream(*feed.source, in_order, reached);
    if (std::ranges::find(reached, &node) != reached.end()) found.push_back(&feed);
  }
  return found;
}

void Reading::plan_order(const Node& node) {
  std::vector<Feed*> of_earlier_inputs;
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const Demand demand = node.demand(input);
    const std::vector<Feed*> ordered = feeds_of(*node.inputs[input], true);
    for (Feed* feed : ordered) {
      feed->is_interleaved |= demand.interleaving;
      feed->by_item |= demand.interleaving || (demand.order && ordered.size() > 1);
    }
    if (demand.reach && feeds_.size() == 2 && ordered.size() == 1)
      ordered[0]->lag = shifted(*demand.reach, ordered[0]->source->disorder().count());
    for (Feed* feed : feeds_of(*node.inputs[input], false)) {
      feed->goes_first |= demand.first;
      feed->wins_ties |= demand.first_on_ties;
      // A live item that comes to a node by two ways must have gone both before the next one comes.
      const bool comes_twice = std::ranges::find(of_earlier_inputs, feed) != of_earlier_inputs.end();
      feed->by_item |= comes_twice && feed->source->is_live && (demand.times || !node.keeps_order());
      of_earlier_inputs.push_back(feed);
    }
  }
}

void Reading::begin() {
  for (const Feed& feed : feeds_) feed.source->begin(feed.by_item);
}

bool Reading::Feed::is_paused() const {
  return std::ranges::any_of(downstream, &Node::is_full) && !source->context.is_stopping;
}

Time Reading::Feed::pace() const {
  const Time watermark = pacer->progress.watermark;
  return lag && !by_item ? shifted(watermark, shifted(*lag, source->stride)) : watermark;
}

void Reading::advance() {
  Context& context = nodes_[0]->context;
  context.has_backlog =
      std::ranges::any_of(feeds_, [](const Feed& feed) { return feed.source->next_arrival().has_value(); });
  for (Node* node : nodes_) {
    if (!node->progress.has_ended()) node->advance();
  }
}

bool Reading::step() {
  advance();
  const bool has_read_stored = read_stored();
  return read_live() || has_read_stored;
}

// Ties go to the source that has given fewer items, then to the one named first. Where no answer depends on
// that, the smaller goes first: a join keeps nothing of one side once the other has ended.
Reading::Feed* Reading::next_stored(bool& has_read) {
  const auto rank = [](const Feed& feed) {
    return std::tuple(!feed.goes_first || feed.is_interleaved, feed.pace(),
                      !feed.wins_ties || feed.is_interleaved,
                      feed.by_item ? feed.source->items_given() : feed.source->size_hint());
  };
  Feed* next = nullptr;
  bool is_awaited = false;
  bool has_run_out = false;
  for (Feed& feed : feeds_) {
    if (!feed.source->has_stored_items()) continue;
    const Source::Stored stored = feed.source->next_stored();
    is_awaited |= stored == Source::Stored::awaited;
    has_run_out |= stored == Source::Stored::exhausted;
    if (stored == Source::Stored::ready && (next == nullptr || rank(feed) < rank(*next))) next = &feed;
  }
  // The joins must hear of one source's end before the next item of another.
  if (has_run_out) advance();
  has_read |= has_run_out;
  return is_awaited ? nullptr : next;
}

bool Reading::read_stored() {
  bool has_read = false;
  for (std::size_t items = 0;;) {
    Feed* feed = next_stored(has_read);
    if (feed == nullptr || items >= feed->source->context.step_items || feed->is_paused()) return has_read;
    const Time before = feed->pacer->progress.watermark;
    items += feed->source->give_stored(feed->most_items());
    has_read = true;
    advance();
    // A gap in its times must not send the other source far ahead, since all of that is kept.
    const Int128 stride = is_finite(before) ? Int128{feed->pacer->progress.watermark} - before : 0;
    feed->source->stride =
        saturate(std::min(stride + (stride / 4), (2 * Int128{feed->source->stride}) + ns_per_ms));
  }
}

// It reads all that had arrived when the step began, which the sources' capacities bound.
bool Reading::read_live() {
  for (bool has_read = false;; has_read = true) {
    Feed* first = nullptr;
    std::uint64_t first_arrival = ~std::uint64_t{0};
    std::uint64_t second_arrival = first_arrival;
    for (Feed& feed : feeds_) {
      const std::optional<std::uint64_t> arrival = feed.source->next_arrival();
      if (!arrival || feed.is_paused()) continue;
      second_arrival = std::min(second_arrival, std::max(*arrival, first_arrival));
      if (*arrival < first_arrival) std::tie(first, first_arrival) = std::pair(&feed, *arrival);
    }
    if (first == nullptr) return has_read;
    first->source->give_live(first->most_items(), second_arrival);
    advance();
  }
}

}  // namespace tenon::detail
