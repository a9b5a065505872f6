#include "explain/why.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/names.h"
#include "run/own_sinks.h"
#include "run/rows.h"

namespace tenon::explain {
namespace {

class NoSink final : public run::Sink {
 public:
  run::Encoded encode(const Batch& /*batch*/) const override { return {}; }
  void write(run::Encoded /*encoded*/) override {}
  void prepare() override {}
  void commit() override {}
};

// A LIMIT on the results would end the run before the rows are decided, and their order is of no account.
plan::Plan without_final_limits(plan::Plan plan) {
  std::vector<bool> feeds_join(plan.nodes.size());
  for (std::size_t id = plan.nodes.size(); id-- > 0;) {
    plan::Node& node = plan.nodes[id];
    for (const plan::NodeId input : node.inputs) {
      if (feeds_join[id] || !plan::join_sides(node).empty()) feeds_join[input] = true;
    }
    const bool orders =
        std::holds_alternative<plan::Sort>(node.step) || std::holds_alternative<plan::Limit>(node.step);
    if (orders && !feeds_join[id]) node.step = plan::Limit{};
  }
  return plan;
}

/// Where the rows of a node go next, past the steps that only filter or reshape them.
struct Way {
  /// A join and its side; or neither, for a sink.
  std::optional<std::pair<std::size_t, std::size_t>> join;
  /// What may drop a row on the way.
  std::string filters;
};

void add_ways(const plan::Plan& plan, const std::vector<JoinView>& joins, plan::NodeId from,
              const std::string& filters, std::vector<Way>& ways) {
  for (const plan::Sink& sink : plan.sinks) {
    if (sink.input == from) ways.push_back({std::nullopt, filters});
  }
  for (plan::NodeId id = from + 1; id < plan.nodes.size(); ++id) {
    const plan::Node& node = plan.nodes[id];
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      if (node.inputs[input] != from || std::holds_alternative<plan::Group>(node.step)) continue;
      if (const auto join = std::ranges::find(joins, &node, &JoinView::node); join != joins.end()) {
        ways.push_back({std::pair(static_cast<std::size_t>(join - joins.begin()), input), filters});
      } else if (const auto* filter = std::get_if<plan::Filter>(&node.step)) {
        const std::string condition = shown_sql(filter->condition);
        add_ways(plan, joins, id,
                 filters.empty() ? condition : fmt::format("({}) AND ({})", filters, condition), ways);
      } else {
        add_ways(plan, joins, id, filters, ways);
      }
    }
  }
}

/// Follows each picked row forward.
class Follower {
 public:
  Follower(const plan::Plan& plan, const Trace& trace, const run::Report& report)
      : plan_(plan),
        trace_(trace),
        report_(report),
        narrator_(trace, report),
        joins_(joins_of(plan)),
        causes_(joins_.size()) {
    for (std::size_t join = 0; join < joins_.size(); ++join) {
      const auto& sides = trace.joins()[join].visits;
      for (std::size_t side = 0; side < sides.size(); ++side) {
        for (const Visit& visit : sides[side]) {
          if (trace.rows()[visit.row].has_picked) visits_.emplace(std::tuple(visit.row, join, side), &visit);
        }
      }
    }
    for (std::uint32_t row = 1; row < trace.rows().size(); ++row) {
      const Lineage& result = trace.rows()[row];
      for (std::size_t side = 0; side < result.parents.size(); ++side) {
        if (trace.rows()[result.parents[side]].has_picked)
          results_.emplace(std::tuple(result.parents[side], result.join, side), row);
      }
    }
  }

  std::vector<Finding> follow_all() {
    for (picked_ = 1; picked_ < trace_.rows().size(); ++picked_) {
      const Lineage& row = trace_.rows()[picked_];
      if (!row.is_picked) continue;
      const std::size_t before = findings_.size();
      if (row.place != 0) {
        follow({picked_}, scan_of(report_.partitions[run::partition_of(row.place)].source));
      } else {
        for (auto at = visits_.lower_bound({picked_, 0, 0});
             at != visits_.end() && std::get<0>(at->first) == picked_; at = visits_.upper_bound(at->first))
          enter({picked_}, std::get<1>(at->first), std::get<2>(at->first));
      }
      if (findings_.size() == before) add("passed", "passed", "It came to no join.");
    }
    return std::move(findings_);
  }

 private:
  using Rows = std::vector<std::uint32_t>;

  plan::NodeId scan_of(std::size_t source) const {
    const auto is_its_scan = [source](const plan::Node& node) {
      const auto* scan = std::get_if<plan::Scan>(&node.step);
      return scan != nullptr && scan->source == source;
    };
    return static_cast<plan::NodeId>(std::ranges::find_if(plan_.nodes, is_its_scan) - plan_.nodes.begin());
  }

  Finding& add(std::string outcome, std::string reason, std::string message) {
    Finding& finding = findings_.emplace_back(narrator_.about(picked_));
    finding.outcome = std::move(outcome);
    finding.reason = std::move(reason);
    finding.message = std::move(message);
    return finding;
  }

  /// The rows are the picked one, or its results so far, as a node gives them.
  void follow(const Rows& rows, plan::NodeId node) {
    std::vector<Way> ways;
    add_ways(plan_, joins_, node, "", ways);
    const std::string subject = rows[0] == picked_ ? "It" : "Its result";
    std::set<std::pair<std::size_t, std::size_t>> entered;
    for (const Way& way : ways) {
      if (way.join && !entered.insert(*way.join).second) continue;
      const bool got_through = way.join ? enter(rows, way.join->first, way.join->second)
                                        : std::ranges::any_of(rows, [this](std::uint32_t row) {
                                            return trace_.rows()[row].is_written;
                                          });
      if (got_through) continue;
      const bool asks_store = way.join && joins_[way.join->first].lookup != nullptr;
      const std::string cause =
          (way.filters.empty() ? "by a LIMIT, an empty UNNEST or an expression that failed"
                               : "by WHERE " + way.filters) +
          (asks_store ? ", or its lookup failed" : "");
      if (!way.join) {
        add("filtered", "filtered", fmt::format("{} was dropped {}.", subject, cause));
        continue;
      }
      const auto [join, side] = *way.join;
      Finding& finding =
          add("filtered", "filtered",
              fmt::format("{} was dropped before {}, {}.", subject, joins_[join].name(), cause));
      finding.join = join + 1;
      finding.side = joins_[join].sides[side].name;
    }
  }

  /// Returns whether any of the rows came there.
  bool enter(const Rows& rows, std::size_t join, std::size_t side) {
    if (!causes_[join]) causes_[join].emplace(trace_.joins()[join]);
    const plan::AggregateJoin* aggregates = joins_[join].aggregates;
    const std::size_t before = findings_.size();
    Rows results;
    for (const std::uint32_t row : rows) {
      for (auto [at, end] = visits_.equal_range({row, join, side}); at != end; ++at) {
        findings_.push_back(narrator_.tell(picked_, join, side, *at->second, *causes_[join]));
        // An aggregate join's result goes on under the name of the row that it answers.
        const bool is_dropped = at->second->reason == join::Reason::late && aggregates != nullptr &&
                                aggregates->on_late == join::OnLate::drop;
        if (aggregates != nullptr && (side == 0 || !aggregates->single_sided) && !is_dropped)
          results.push_back(row);
      }
      for (auto [at, end] = results_.equal_range({row, join, side}); at != end; ++at)
        results.push_back(at->second);
    }
    const bool has_come = findings_.size() > before;
    if (!results.empty()) follow(results, static_cast<plan::NodeId>(joins_[join].node - plan_.nodes.data()));
    return has_come;
  }

  const plan::Plan& plan_;
  const Trace& trace_;
  const run::Report& report_;
  Narrator narrator_;
  std::vector<JoinView> joins_;
  std::vector<std::optional<Causes>> causes_;
  /// By a row, a join and its side.
  std::multimap<std::tuple<std::uint32_t, std::size_t, std::size_t>, const Visit*> visits_;
  std::multimap<std::tuple<std::uint32_t, std::size_t, std::size_t>, std::uint32_t> results_;

  std::uint32_t picked_ = 0;
  std::vector<Finding> findings_;
};

}  // namespace

Why::Why(const plan::Plan& plan, const Pick& pick, run::Connectors& inputs, run::Settings settings)
    : plan_(without_final_limits(plan)),
      trace_(plan_,
             pick.condition ? sql::bind_row_condition(plan_, "--row", *pick.condition) : sql::RowConditions(),
             pick.line, settings.memory_bytes) {
  settings.threads = 1;
  settings.commits_inputs = false;
  settings.tracer = &trace_;
  run::OwnSinks connectors(inputs, [](const plan::Sink& /*sink*/, const Schema& /*schema*/) {
    return std::make_unique<NoSink>();
  });
  report_ = run::execute(plan_, connectors, settings);
}

std::vector<Finding> Why::findings() const { return Follower(plan_, trace_, report_).follow_all(); }

std::vector<Tally> Why::tallies() const {
  const Narrator narrator(trace_, report_);
  std::vector<Tally> tallies;
  for (std::size_t join = 0; join < trace_.joins().size(); ++join) {
    const JoinTrace& trace = trace_.joins()[join];
    Causes causes(trace);
    for (std::size_t side = 0; side < trace.visits.size(); ++side) {
      std::map<std::pair<Cause, std::string_view>, Tally> by_cause;
      for (const Visit& visit : trace.visits[side]) {
        if (visit.reason == join::Reason::matched || (visit.flags & join::deletes) != 0) continue;
        const Verdict verdict = causes.of(side, visit);
        Tally& tally = by_cause[{verdict.cause, outcome_name(visit)}];
        if (++tally.rows == 1 || (verdict.nearest && tally.example.nearest.empty()))
          tally.example = narrator.tell(visit.row, join, side, visit, causes);
      }
      const auto first = static_cast<std::ptrdiff_t>(tallies.size());
      for (auto& [cause, tally] : by_cause) tallies.push_back(std::move(tally));
      std::ranges::stable_sort(tallies.begin() + first, tallies.end(), std::greater(), &Tally::rows);
    }
  }
  return tallies;
}

}  // namespace tenon::explain
