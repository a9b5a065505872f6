#include "job/split.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/names.h"

namespace tenon::job {
namespace {

/// The columns of split sources that a value is a plain copy of, each as its source and its position. In any
/// one row it is one of them, or NULL.
using Lineage = std::set<std::pair<std::size_t, std::size_t>>;

/// Where a node's rows are.
struct Placement {
  /// If not, every pipeline has all of them.
  bool is_split = false;
  /// For each column.
  std::vector<Lineage> columns;
};

Lineage lineage_of(const expr::ExprPtr& value, const Placement& input) {
  if (value->form == expr::Expr::Form::column) return input.columns[value->column];
  if (value->form != expr::Expr::Form::call) return {};
  const bool widens = value->name == "cast" && value->type.kind() == Kind::integer &&
                      value->arguments[0]->type.kind() == Kind::integer;
  if (!widens && value->name != "coalesce") return {};
  Lineage all;
  for (const expr::ExprPtr& argument : value->arguments) {
    Lineage own = lineage_of(argument, input);
    if (own.empty()) return {};
    all.merge(own);
  }
  return all;
}

[[noreturn]] void refuse_split(const std::string& step, std::string_view reason) {
  throw UsageError(fmt::format("{} can't be split among the processes of a group: {}", step, reason));
}

class Splitter {
 public:
  Splitter(const plan::Plan& plan, const std::vector<bool>& is_split) : plan_(plan) {
    for (const bool own : is_split) split_.inputs.push_back({own});
  }

  Split run() {
    for (const plan::Node& node : plan_.nodes) {
      node_ = &node;
      Placement placement = std::visit([this](const auto& step) { return place(step); }, node.step);
      placement.columns.resize(node.schema.size());
      placements_.push_back(std::move(placement));
    }
    for (const plan::Sink& sink : plan_.sinks) {
      if (!placements_[sink.input].is_split)
        refuse_split("the sink " + printable(sink.name),
                     "all its inputs are read whole, so each pipeline would write every row");
    }
    return std::move(split_);
  }

 private:
  const Placement& input(std::size_t number) const { return placements_[node_->inputs[number]]; }

  Placement place(const plan::Scan& scan) const {
    const std::vector<plan::SourceColumn>& columns = plan_.sources[scan.source].columns;
    Placement placement{split_.inputs[scan.source].is_split, std::vector<Lineage>(columns.size())};
    for (std::size_t i = 0; placement.is_split && i < columns.size(); ++i) {
      // Equal values of these kinds are spelled alike.
      const Kind kind = columns[i].field.type.kind();
      if (!columns[i].expression && (kind == Kind::integer || kind == Kind::string))
        placement.columns[i] = {{scan.source, i}};
    }
    return placement;
  }

  Placement place(const plan::Filter& /*filter*/) const { return input(0); }
  Placement place(const plan::Unnest& /*unnest*/) const { return input(0); }
  Placement place(const plan::AssignWindows& /*windows*/) const { return input(0); }
  Placement place(const plan::Lookup& /*lookup*/) const { return input(0); }
  Placement place(const plan::Sort& /*sort*/) const { return whole_only("ORDER BY"); }
  Placement place(const plan::Limit& /*limit*/) const { return whole_only("LIMIT"); }

  Placement whole_only(const std::string& step) const {
    if (input(0).is_split) refuse_split(step, "it goes by all the rows");
    return {};
  }

  Placement place(const plan::Project& project) const {
    Placement placement{input(0).is_split};
    for (const expr::ExprPtr& column : project.columns)
      placement.columns.push_back(lineage_of(column, input(0)));
    return placement;
  }

  Placement place(const plan::Union& /*all*/) const {
    Placement placement = input(0);
    for (std::size_t i = 1; i < node_->inputs.size(); ++i) {
      if (input(i).is_split != placement.is_split)
        refuse_split("UNION ALL", "one of its inputs is read whole, so each pipeline would repeat its rows");
      for (std::size_t column = 0; column < placement.columns.size(); ++column) {
        Lineage& own = placement.columns[column];
        const Lineage& more = input(i).columns[column];
        own.empty() || more.empty() ? own.clear() : own.insert(more.begin(), more.end());
      }
    }
    return placement;
  }

  Placement place(const plan::Join& join) {
    const std::string name = fmt::format("the {} join of {} and {}", join.kind(),
                                         printable(join.sides[0].name), printable(join.sides[1].name));
    const join::Rules& rules = join.rules;
    if (!input(join::left).is_split && !input(join::right).is_split) return {};
    if (rules.max_capacity || (rules.one_to_one && rules.one_to_one->max_matched_keys))
      refuse_split(name, "its cap counts over all keys");
    for (const join::Side side : join::both_sides) {
      const bool gives_own_rows = rules.type.unmatched[side] || rules.one_to_one ||
                                  (side == join::left && (rules.type.first_pair_only || rules.enriches()));
      if (!input(side).is_split && gives_own_rows) {
        refuse_split(
            name,
            fmt::format("{} is read whole, and what becomes of its rows depends on all the partitions of {}",
                        printable(join.sides[side].name), printable(join.sides[join::other(side)].name)));
      }
    }
    if (input(join::left).is_split && input(join::right).is_split) {
      const Lineage key = bring_together(name, join.sides);
      const auto has_key = [&](const expr::ExprPtr& column) {
        const Lineage own = lineage_of(column, input(join::right));
        return !own.empty() && std::ranges::includes(key, own);
      };
      const std::vector<expr::ExprPtr>& primary_key = join.sides[join::right].primary_key;
      if (!primary_key.empty() && std::ranges::none_of(primary_key, has_key))
        refuse_split(name,
                     "a row's update may stand in another partition than the row. Give its right input "
                     "read_whole = true");
    }
    Placement placement{true, input(join::left).columns};
    const bool has_windows = rules.family == join::Family::window && !join.inherits_windows;
    placement.columns.resize(placement.columns.size() + (has_windows ? 2 : 0));
    std::ranges::copy(input(join::right).columns, std::back_inserter(placement.columns));
    return placement;
  }

  Placement place(const plan::AggregateJoin& join) {
    const std::string name = "the aggregate join of " + printable(join.branches[0].name);
    const auto is_split = [this](plan::NodeId id) { return placements_[id].is_split; };
    if (std::ranges::none_of(node_->inputs, is_split)) return {};
    if (!std::ranges::all_of(node_->inputs, is_split)) refuse_split(name, "one of its inputs is read whole");
    bring_together(name, join.branches);
    Placement placement{true};
    for (std::size_t part = 0; part < join.branches[0].key.size(); ++part)
      placement.columns.push_back(lineage_of_part(join.branches, part));
    placement.columns.resize(placement.columns.size() + 2 + join.aggregates.size());
    if (join.single_sided) std::ranges::copy(input(0).columns, std::back_inserter(placement.columns));
    return placement;
  }

  Placement place(const plan::Group& group) {
    if (!input(0).is_split) return {};
    plan::JoinSide side;
    for (const expr::ExprPtr& key : group.keys) side.key.push_back({key, /*nulls_match=*/true});
    bring_together("the GROUP BY", {&side, 1});
    Placement placement{true, std::vector<Lineage>(group.time && !group.inherits_windows ? 2 : 0)};
    for (const expr::ExprPtr& key : group.keys) placement.columns.push_back(lineage_of(key, input(0)));
    return placement;
  }

  /// Empty unless that part of the key is a plain column on every side.
  Lineage lineage_of_part(std::span<const plan::JoinSide> sides, std::size_t part) const {
    Lineage all;
    for (std::size_t side = 0; side < sides.size(); ++side) {
      Lineage own = lineage_of(sides[side].key[part].value, input(side));
      if (own.empty()) return {};
      all.merge(own);
    }
    return all;
  }

  bool may_be_key(const Lineage& columns) const {
    std::set<std::size_t> sources;
    return !columns.empty() && std::ranges::all_of(columns, [&](const auto& column) {
      return sources.insert(column.first).second &&
             split_.inputs[column.first].key.value_or(column.second) == column.second;
    });
  }

  /// Rows with one key meet if the first part of it that can decides their partition. Returns that part's
  /// columns.
  Lineage bring_together(const std::string& step, std::span<const plan::JoinSide> sides) {
    const std::vector<plan::KeyPart>& key = sides[0].key;
    if (key.empty()) refuse_split(step, "it has no equality or key to divide its rows by");
    bool has_plain_part = false;
    for (std::size_t part = 0; part < key.size(); ++part) {
      Lineage columns = lineage_of_part(sides, part);
      has_plain_part |= !columns.empty();
      if (!may_be_key(columns)) continue;
      check_nulls_meet(step, sides, part);
      for (const auto& [source, column] : columns) {
        split_.inputs[source].key = column;
        split_.inputs[source].nulls_meet |= key[part].nulls_match;
      }
      return columns;
    }
    refuse_split(step, has_plain_part ? "a stream would have to be partitioned by two different columns. "
                                        "Write the rows that it joins to a "
                                        "topic with that key, and make it a job of its own"
                                      : "no part of its key is a plain integer or text column of its topics. "
                                        "Write the key to a topic as "
                                        "a column, and join that");
  }

  // An outer join makes NULLs in whichever partition its other row stands.
  void check_nulls_meet(const std::string& step, std::span<const plan::JoinSide> sides,
                        std::size_t part) const {
    for (std::size_t side = 0; sides[0].key[part].nulls_match && side < sides.size(); ++side) {
      for (const auto& [source, column] : lineage_of(sides[side].key[part].value, input(side))) {
        if (may_be_missing(node_->inputs[side], source) && sides[side].key[part].value->name != "coalesce")
          refuse_split(step,
                       "its key may be NULL after an outer join, and those rows stand in all the partitions");
      }
    }
  }

  bool reads(plan::NodeId id, std::size_t source) const {
    const plan::Node& node = plan_.nodes[id];
    const auto* scan = std::get_if<plan::Scan>(&node.step);
    return scan != nullptr
               ? scan->source == source
               : std::ranges::any_of(node.inputs, [&](plan::NodeId own) { return reads(own, source); });
  }

  bool may_be_missing(plan::NodeId id, std::size_t source) const {
    const plan::Node& node = plan_.nodes[id];
    const auto* join = std::get_if<plan::Join>(&node.step);
    for (std::size_t side = 0; side < node.inputs.size(); ++side) {
      const bool is_padded = join != nullptr && (join->rules.type.unmatched[1 - side] ||
                                                 (side == join::right && join->rules.type.first_pair_only));
      if (is_padded ? reads(node.inputs[side], source) : may_be_missing(node.inputs[side], source))
        return true;
    }
    return false;
  }

  const plan::Plan& plan_;
  const plan::Node* node_ = nullptr;
  std::vector<Placement> placements_;
  Split split_;
};

}  // namespace

Split split_plan(const plan::Plan& plan, const std::vector<bool>& is_split) {
  return Splitter(plan, is_split).run();
}

}  // namespace tenon::job
