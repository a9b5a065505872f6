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

/// Of some of a node's columns.
using Positions = std::set<std::size_t>;

void add_positions(const expr::ExprPtr& value, Positions& positions) {
  if (value->form == expr::Expr::Form::column) positions.insert(value->column);
  for (const expr::ExprPtr& argument : value->arguments) add_positions(argument, positions);
}

std::size_t keys_start(const plan::Group& group) { return group.time && !group.inherits_windows ? 2 : 0; }

std::size_t first_input_start(const plan::AggregateJoin& join) {
  return join.branches[0].key.size() + 2 + join.aggregates.size();
}

/// What columns that have a lineage are made of, in one input of a node that is no plan::Join.
Positions positions_in_input(const plan::Node& node, std::size_t input, const Positions& columns) {
  const auto* project = std::get_if<plan::Project>(&node.step);
  const auto* group = std::get_if<plan::Group>(&node.step);
  const auto* join = std::get_if<plan::AggregateJoin>(&node.step);
  if (project == nullptr && group == nullptr && join == nullptr) return columns;
  Positions positions;
  for (const std::size_t column : columns) {
    if (project != nullptr) {
      add_positions(project->columns[column], positions);
    } else if (group != nullptr) {
      add_positions(group->keys[column - keys_start(*group)], positions);
    } else if (column < join->branches[0].key.size()) {
      add_positions(join->branches[input].key[column].value, positions);
    } else if (input == 0) {
      positions.insert(column - first_input_start(*join));
    }
  }
  return positions;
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
    if (rules.has_cap()) refuse_split(name, "its cap counts over all keys");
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
    placement.columns.resize(right_start(join, *node_));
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
    placement.columns.resize(first_input_start(join));
    if (join.single_sided) std::ranges::copy(input(0).columns, std::back_inserter(placement.columns));
    return placement;
  }

  Placement place(const plan::Group& group) {
    if (!input(0).is_split) return {};
    plan::JoinSide side;
    for (const expr::ExprPtr& key : group.keys) side.key.push_back({key, /*nulls_match=*/true});
    bring_together("the GROUP BY", {&side, 1});
    Placement placement{true, std::vector<Lineage>(keys_start(group))};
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
      Positions columns;
      add_positions(sides[side].key[part].value, columns);
      if (may_be_padding(node_->inputs[side], columns))
        refuse_split(step,
                     "its key may be NULL after an outer join, and those rows stand in all the partitions");
    }
  }

  /// Whether one row of a node may have an outer join's NULL in all these columns, which have a lineage.
  bool may_be_padding(plan::NodeId id, const Positions& columns) const {
    if (columns.empty()) return true;
    const plan::Node& node = plan_.nodes[id];
    if (const auto* join = std::get_if<plan::Join>(&node.step)) {
      const std::size_t start = right_start(*join, node);
      std::array<Positions, 2> own;
      for (const std::size_t column : columns)
        column < start ? own[join::left].insert(column) : own[join::right].insert(column - start);
      const bool on_left = may_be_padding(node.inputs[join::left], own[join::left]);
      const bool on_right = may_be_padding(node.inputs[join::right], own[join::right]);
      const join::JoinType& type = join->rules.type;
      return (on_left && (on_right || type.unmatched[join::left] || type.first_pair_only)) ||
             (on_right && type.unmatched[join::right]);
    }
    for (std::size_t number = 0; number < node.inputs.size(); ++number) {
      const Positions own = positions_in_input(node, number, columns);
      if (!own.empty() && may_be_padding(node.inputs[number], own)) return true;
    }
    return false;
  }

  std::size_t right_start(const plan::Join& join, const plan::Node& node) const {
    const bool has_windows = join.rules.family == join::Family::window && !join.inherits_windows;
    return plan_.nodes[node.inputs[join::left]].schema.size() + (has_windows ? 2 : 0);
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
