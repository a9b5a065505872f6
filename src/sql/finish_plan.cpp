#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.h"
#include "base/names.h"
#include "data/text.h"
#include "sql/fault.h"
#include "sql/graph.h"
#include "sql/spelling.h"

namespace tenon::sql {
namespace {

class Finisher {
 public:
  Finisher(const Graph& graph, std::vector<Diagnostic>& diagnostics)
      : graph_(graph), diagnostics_(diagnostics) {}

  plan::Plan run(std::span<const Output> outputs) {
    for (const Output& output : outputs) {
      plan_.sinks.push_back(output.sink);
      plan_.sinks.back().input = keep(output.sink.input);
    }
    keep_changes();
    number_joins();
    for (const NodeId id : kept_) {
      follow_deletes(id);
      give_default_delays(id);
    }
    for (const Output& output : outputs) check_output(output);
    if (plan_.is_endless())
      std::ranges::for_each(plan_.sources, [this](const plan::Source& source) { note_if_read_once(source); });
    return std::move(plan_);
  }

 private:
  /// Goes left first, so that sources come in the order in which the query names them.
  NodeId keep(NodeId id) {
    if (const auto known = new_ids_.find(id); known != new_ids_.end()) return known->second;
    plan::Node node = graph_.node(id);
    for (NodeId& input : node.inputs) input = keep(input);
    if (auto* scan = std::get_if<plan::Scan>(&node.step)) {
      refuse_if_only_asked(graph_.sources()[scan->source], graph_.facts(id).span);
      plan_.sources.push_back(graph_.sources()[scan->source]);
      scan->source = new_sources_[scan->source] = plan_.sources.size() - 1;
    }
    plan_.nodes.push_back(std::move(node));
    kept_.push_back(id);
    return new_ids_[id] = plan_.nodes.size() - 1;
  }

  void refuse_if_only_asked(const plan::Source& source, Span span) {
    if (!source.store || source.store->only_by.empty()) return;
    diagnostics_.push_back(
        {span, fmt::format("{} can't be read whole. It may stand only on the right of a LOOKUP JOIN.",
                           in_quotes(source.name))});
  }

  void note_if_read_once(const plan::Source& source) {
    if (!source.store) return;
    plan_.notices.push_back(fmt::format(
        "{} is read once, so this job will not see its later changes. To see them, write LOOKUP JOIN.",
        in_quotes(source.name)));
  }

  void keep_changes() {
    has_deletes_.resize(plan_.sources.size());
    // VALUES in a later query is stored, though it may be written after live rows.
    for (const bool live : {false, true}) {
      for (const plan::Change& change : graph_.changes()) {
        const auto source = new_sources_.find(change.source);
        if (change.live != live || source == new_sources_.end()) continue;
        if (change.deletes) has_deletes_[source->second] = true;
        if (change.rows.rows == 0) continue;
        plan_.changes.push_back(change);
        plan_.changes.back().source = source->second;
      }
    }
  }

  void number_joins() {
    std::multimap<std::size_t, std::size_t*> by_place;
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      const std::size_t place = graph_.facts(kept_[i]).span.begin;
      if (auto* join = std::get_if<plan::Join>(&plan_.nodes[i].step)) by_place.emplace(place, &join->number);
      if (auto* join = std::get_if<plan::Lookup>(&plan_.nodes[i].step))
        by_place.emplace(place, &join->number);
      if (auto* join = std::get_if<plan::AggregateJoin>(&plan_.nodes[i].step))
        by_place.emplace(place, &join->number);
    }
    std::size_t next = 0;
    for (const auto& [place, number] : by_place) *number = next++;
  }

  /// Deletes pass through filters and projections, and end at the right side of an enrichment join. Those of
  /// a connector also pass through its left side, to a sink.
  void follow_deletes(NodeId id) {
    const plan::Node& node = graph_.node(id);
    if (const auto* scan = std::get_if<plan::Scan>(&node.step)) {
      if (has_deletes_[new_sources_[scan->source]] || graph_.sources()[scan->source].changes)
        deletes_from_[id] = scan->source;
      return;
    }
    const auto* join = std::get_if<plan::Join>(&node.step);
    const bool enriches = join != nullptr && join->rules.enriches();
    const NodeId first = node.inputs.front();
    auto* lookup = std::get_if<plan::Lookup>(&plan_.nodes[new_ids_[id]].step);
    if (lookup != nullptr) lookup->left_changes = deletes_from_.contains(first);
    const bool passes = lookup != nullptr || std::holds_alternative<plan::Filter>(node.step) ||
                        std::holds_alternative<plan::Project>(node.step) ||
                        (changes(first) && (enriches || std::holds_alternative<plan::Limit>(node.step)));
    if (passes && deletes_from_.contains(first)) deletes_from_[id] = deletes_from_[first];
    for (std::size_t i = passes ? 1 : 0; i < (enriches ? 1 : node.inputs.size()); ++i)
      refuse_deletes(node.inputs[i], graph_.facts(id).span);
    if (enriches && changes(node.inputs[1])) check_reference(*join, node.inputs[1], graph_.facts(id).span);
  }

  bool changes(NodeId id) const {
    return deletes_from_.contains(id) && graph_.sources()[deletes_from_.at(id)].changes;
  }
  std::string deleting_source(NodeId id) const {
    return in_quotes(graph_.sources()[deletes_from_.at(id)].name);
  }

  void refuse_deletes(NodeId input, Span span) {
    if (!deletes_from_.contains(input)) return;
    diagnostics_.push_back(
        {span,
         changes(input)
             ? fmt::format(
                   "{} has updates and deletes, and a row that has been used here can't be taken back. "
                   "Such a stream may stand in a LATEST, ALL, ASOF or LOOKUP join, or in a plain join whose "
                   "right side has a PRIMARY KEY. To take each change as a row, give it changes = 'append'.",
                   deleting_source(input))
             : fmt::format(
                   "The script has a DELETE on {}, and a row that has been used here can't be taken "
                   "back. Such a stream may stand only on the right of a LATEST, ALL or ASOF join, or "
                   "of a plain join if it has a PRIMARY KEY.",
                   deleting_source(input))});
  }

  // A delete may bring nothing but the primary key, and has to find its row by that.
  void check_reference(const plan::Join& join, NodeId input, Span span) {
    if (join.rules.family == join::Family::all) return;
    const std::vector<std::size_t>& primary_key = graph_.facts(input).primary_key;
    std::set<std::size_t> read;
    for (const plan::KeyPart& part : join.sides[1].key)
      expr::for_each_column(*part.value, [&](std::size_t column) { read.insert(column); });
    if (primary_key.empty()) {
      diagnostics_.push_back(
          {span, fmt::format(
                     "{} has deletes, so the right side of this join must keep its PRIMARY KEY. Select those "
                     "columns too, with no join before this one.",
                     deleting_source(input))});
    } else if (join.rules.is_timed() && read != std::set(primary_key.begin(), primary_key.end())) {
      diagnostics_.push_back(
          {span, fmt::format(
                     "{} has deletes, so an ASOF join must be on its PRIMARY KEY, and on no other column of "
                     "it. To take each change as a row, give it changes = 'append'.",
                     deleting_source(input))});
    }
  }

  // A delete that brought no value for the sink's key would delete nothing.
  void check_key(const Output& output) {
    const NodeId input = output.sink.input;
    if (!changes(input)) return;
    const std::size_t source = deletes_from_.at(input);
    const auto is_in_key = [&](const Origin& origin) {
      return origin.source == source &&
             std::ranges::count(graph_.sources()[source].primary_key, origin.column) > 0;
    };
    for (const std::size_t column : output.sink.primary_key) {
      const Origins& origins = graph_.facts(input).origins[column];
      if (origins.empty() || std::ranges::any_of(origins, is_in_key)) continue;
      diagnostics_.push_back(
          {output.span,
           fmt::format("A delete of {} may bring nothing but its PRIMARY KEY, so the sink's key must be made "
                       "from that, and {} is not.",
                       deleting_source(input), in_quotes(graph_.node(input).schema[column].name))});
    }
  }

  void check_output(const Output& output) {
    const NodeId input = output.sink.input;
    if (output.sink.is_tap) return;
    if (!output.sink.primary_key.empty()) return check_key(output);
    if (!changes(input)) return refuse_deletes(input, output.span);
    plan_.notices.push_back(
        fmt::format("{} has no PRIMARY KEY, so it gets each update of {} as one more row, and no deletes. To "
                    "see the deletes, give that stream changes = 'append'.",
                    output.sink.options ? "the sink " + in_quotes(output.sink.name) : "the result",
                    deleting_source(input)));
  }

  void give_default_delays(NodeId id) {
    const plan::Node& node = graph_.node(id);
    std::vector<ExprPtr> times;
    if (const auto* join = std::get_if<plan::Join>(&node.step); join != nullptr && !join->rules.enriches()) {
      times = {join->sides[0].time, join->sides[1].time};
    } else if (const auto* group = std::get_if<plan::Group>(&node.step)) {
      times = {group->time};
    } else if (const auto* aggregates = std::get_if<plan::AggregateJoin>(&node.step)) {
      for (const plan::JoinSide& branch : aggregates->branches) times.push_back(branch.time);
    }
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (!times[i]) continue;
      for (const Origin& origin : origins_of(*times[i], graph_.facts(node.inputs[i]).origins)) {
        give_default_delay(plan_.sources[new_sources_[origin.source]], origin.column);
      }
    }
  }

  void give_default_delay(plan::Source& source, std::size_t column) {
    if (!source.endless || source.watermark) return;
    source.watermark = {column, limits::default_delay_ns};
    plan_.notices.push_back(fmt::format(
        "{0} has no WATERMARK, so its rows may be up to 5 minutes out of order. For another delay, "
        "declare WATERMARK FOR {1} AS {1} - {2} with that delay.",
        in_quotes(source.name), printable(spell_name(source.columns[column].field.name)),
        span_text(limits::default_delay_ns)));
  }

  const Graph& graph_;
  std::vector<Diagnostic>& diagnostics_;
  plan::Plan plan_;
  /// For each node of the plan, its id in the graph.
  std::vector<NodeId> kept_;
  std::map<NodeId, NodeId> new_ids_;
  std::map<std::size_t, std::size_t> new_sources_;
  /// For each source of the plan.
  std::vector<bool> has_deletes_;
  /// The graph's nodes that pass deletes on, each with the source that they come from.
  std::map<NodeId, std::size_t> deletes_from_;
};

}  // namespace

plan::Plan finish_plan(const Graph& graph, std::span<const Output> outputs,
                       std::vector<Diagnostic>& diagnostics) {
  return Finisher(graph, diagnostics).run(outputs);
}

}  // namespace tenon::sql
