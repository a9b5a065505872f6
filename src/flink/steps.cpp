// Goes through a plan node by node, and writes the steps that have one input.

#include "flink/steps.h"

#include <algorithm>

#include "flink/joins.h"
#include "flink/refusal.h"
#include "flink/tables.h"

namespace tenon::flink {
namespace {

using Stage = Select::Stage;

struct StepWriter {
  const plan::Plan& plan;
  const Outside& outside;
  const plan::Node& node;
  const Uses& uses;
  const std::vector<Select>& done;
  Script& script;

  Select input(Stage at_furthest = Stage::limited) const {
    return at_most(at_furthest, done[node.inputs[0]], script);
  }
  std::vector<Select> inputs() const {
    std::vector<Select> all;
    for (const plan::NodeId id : node.inputs) all.push_back(done[id]);
    return all;
  }

  Select operator()(const plan::Scan& scan) const {
    const plan::Source& source = plan.sources[scan.source];
    Select rows = source.options ? source_table(source, uses, outside, script)
                                 : inserted_rows(plan, scan.source, uses, script);
    rows.traits.source = &source;
    rows.traits.is_endless = source.endless;
    if (source.changes) retract(rows.traits, "The stream " + shown(source.name), script);
    return rows;
  }

  Select operator()(const plan::Filter& filter) const {
    Select rows = input(Stage::grouped);
    (rows.stage == Stage::grouped ? rows.having : rows.where)
        .push_back(value_of(*filter.condition, rows.columns, script).within(Grip::and_));
    rows.stage = std::max(rows.stage, Stage::from);
    rows.traits.is_filtered = true;
    return rows;
  }

  Select operator()(const plan::Project& project) const {
    const auto is_copy = [](const plan::ExprPtr& value) { return value->form == expr::Expr::Form::column; };
    const bool only_copies = std::ranges::all_of(project.columns, is_copy);
    // Expressions over expressions would be spelled out again at each use.
    Select rows = input(only_copies ? Stage::limited : Stage::grouped);
    const Values columns = std::exchange(rows.columns, Values(uses.size()));
    for (std::size_t i = 0; i < uses.size(); ++i) {
      if (uses[i] != Use::none) rows.columns[i] = value_of(*project.columns[i], columns, script);
    }
    rows.stage = std::max(rows.stage, only_copies ? Stage::from : Stage::computed);
    return rows;
  }

  Select operator()(const plan::Union&) const {
    std::vector<Select> parts = inputs();
    for (Select& part : parts) {
      for (std::size_t i = 0; i < uses.size(); ++i)
        part.columns[i] = uses[i] == Use::none ? Value() : exact(part.columns[i], node.schema[i].type);
    }
    return make_union(std::move(parts), node.view.empty() ? "combined" : node.view, script);
  }

  Select operator()(const plan::Unnest& unnest) const {
    Select rows = input(Stage::table);
    const std::string alias = rows.label == "element" ? "elements" : rows.label;
    rows = aliased(std::move(rows), alias);
    const Type& type = unnest.array->type.element();
    std::vector<std::string> names;
    std::vector<std::string> parts;
    Value element = {"`element`.`value`"};
    // Flink gives the fields of a row as columns.
    for (const Field& field : type.kind() == Kind::row ? type.children() : std::span<const Field>()) {
      names.push_back(name_sql(field.name));
      element.fields.push_back({parts.emplace_back("`element`." + names.back())});
    }
    if (!parts.empty()) element.sql = fmt::format("CAST(ROW({}) AS {})", joined(parts), type_sql(type));
    rows.from += fmt::format("\n{} JOIN UNNEST({}) AS `element` ({}){}", unnest.keep_empty ? "LEFT" : "CROSS",
                             value_of(*unnest.array, rows.columns, script).sql,
                             names.empty() ? "`value`" : joined(names), unnest.keep_empty ? " ON TRUE" : "");
    for (Value& column : rows.columns) column.bound = Bound::none;
    rows.add("element", std::move(element));
    rows.traits.source = nullptr;
    return rows;
  }

  Select operator()(const plan::AssignWindows& assign) const {
    Select rows =
        in_windows(input(), *assign.time, assign.windows, "The window over " + shown(input().label), script);
    for (Value& column : rows.columns) column = without_clock(column);
    return rows;
  }

  Select operator()(const plan::Join& join) const {
    return with_no_right_side(join.rules.type,
                              done[node.inputs[1]].columns.size() + (assigns_windows(join) ? 2 : 0),
                              join_select(join, {done[node.inputs[0]], done[node.inputs[1]]}, script));
  }
  Select operator()(const plan::Lookup& lookup) const {
    return with_no_right_side(lookup.type, lookup.columns.size(), lookup_select(lookup, input(), script));
  }
  Select operator()(const plan::AggregateJoin& join) const {
    return aggregate_join_select(join, inputs(), uses, node.schema, script);
  }

  Select with_no_right_side(const join::JoinType& type, std::size_t right_width, Select rows) const {
    for (std::size_t i = uses.size() - right_width; type.first_pair_only && i < uses.size(); ++i) {
      if (uses[i] != Use::none) rows.columns[i] = null_value(node.schema[i].type);
    }
    return rows;
  }

  Select operator()(const plan::Group& group) const {
    const std::string step = "The GROUP BY over " + shown(input().label);
    const bool assigns = group.time && !group.inherits_windows;
    check_on_late(group.on_late, step);
    if (assigns && group.windows.size % group.windows.slide != 0)
      refuse(step, "Flink needs the size of its sliding windows to be a multiple of their slide.");
    Select rows =
        assigns ? in_windows(input(), *group.time, group.windows, step, script) : input(Stage::from);
    const Values columns = std::exchange(rows.columns, {});
    if (assigns) rows.columns.assign(columns.end() - 2, columns.end());
    for (const plan::ExprPtr& key : group.keys)
      rows.columns.push_back(exact(without_clock(value_of(*key, columns, script)), key->type));
    std::vector<std::string> keys;
    for (const Value& key : rows.columns) keys.push_back(key.sql);
    rows.grouping = "\nGROUP BY " + (keys.empty() ? "()" : joined(keys));

    const auto has = [&](Bound bound) { return std::ranges::count(rows.columns, bound, &Value::bound) > 0; };
    if (!script.is_batch() && (!has(Bound::window_start) || !has(Bound::window_end))) {
      script.note(Difference::state);
      retract(rows.traits, step, script);
      for (Value& key : rows.columns) key.bound = Bound::none;
    }
    for (const expr::Aggregate& aggregate : group.aggregates) {
      const bool is_used = uses[rows.columns.size()] != Use::none;
      const Value argument =
          is_used && aggregate.argument ? value_of(*aggregate.argument, columns, script) : Value();
      rows.columns.push_back(is_used ? aggregate_value(aggregate, argument, "", script) : Value());
    }
    rows.stage = Stage::grouped;
    rows.label += "_groups";
    rows.traits.source = nullptr;
    return rows;
  }

  Select operator()(const plan::Sort& sort) const {
    if (!script.is_batch())
      refuse("ORDER BY", "Flink sorts only in a batch job, over inputs that end and have no updates.");
    // Under an alias, no key can be taken for a result of the same name.
    Select rows = input(Stage::table);
    const std::string alias = rows.label;
    rows = aliased(std::move(rows), alias);
    std::vector<std::string> keys;
    for (const plan::SortKey& key : sort.keys) {
      keys.push_back(fmt::format("{}{} NULLS {}",
                                 exact(value_of(*key.value, rows.columns, script), key.value->type).sql,
                                 key.descending ? " DESC" : "", key.nulls_first ? "FIRST" : "LAST"));
    }
    script.note(
        "Rows that ORDER BY finds equal come in any order, and only a bare SELECT is sure to stay sorted.");
    rows.ordering = "\nORDER BY " + joined(keys);
    rows.stage = Stage::sorted;
    return rows;
  }

  Select operator()(const plan::Limit& limit) const {
    Select rows = input();
    if (rows.stage != Stage::sorted || !limit.count || std::max(*limit.count, limit.offset) > INT32_MAX / 2) {
      refuse("LIMIT or OFFSET",
             "Flink has no order of reading, so it needs an ORDER BY and a LIMIT, of up to a billion, in one "
             "query.");
    }
    rows.ordering += fmt::format("\nLIMIT {}", *limit.count);
    if (limit.offset > 0) rows.ordering += fmt::format(" OFFSET {}", limit.offset);
    rows.stage = Stage::limited;
    rows.traits.source = nullptr;
    return rows;
  }
};

/// Gives the columns the plan's names, and empties those that no later step uses.
void fit_to_node(Select& rows, const plan::Node& node, const Uses& uses) {
  rows.names.clear();
  for (std::size_t i = 0; i < uses.size(); ++i) {
    Value& column = rows.columns[i];
    rows.names.push_back(node.schema[i].name);
    if (uses[i] == Use::none) column = {};
    if (uses[i] == Use::value && column.clock != column.sql) column.clock.clear();
  }
}

}  // namespace

Script translate(const plan::Plan& plan, const Outside& outside, Mode mode) {
  Script script(mode);
  if (script.is_batch()) script.note(Difference::batch);
  if (plan.dead_letters) script.note(Difference::dead_letters);
  const std::vector<Uses> uses = find_uses(plan);
  std::vector<std::size_t> readers(plan.nodes.size());
  for (const plan::Sink& sink : plan.sinks) ++readers[sink.input];
  for (const plan::Node& node : plan.nodes) {
    for (const plan::NodeId input : node.inputs) ++readers[input];
  }

  std::vector<Select> done;
  for (const plan::Node& node : plan.nodes) {
    const std::size_t id = done.size();
    Select rows = std::visit(StepWriter{plan, outside, node, uses[id], done, script}, node.step);
    fit_to_node(rows, node, uses[id]);
    // A view would lose its order.
    const bool is_named = !node.view.empty() && rows.stage != Stage::sorted;
    if (is_named && rows.stage != Stage::table) rows.label = node.view;
    done.push_back(is_named || readers[id] > 1 ? at_most(Stage::table, std::move(rows), script)
                                               : std::move(rows));
  }
  for (const plan::Sink& sink : plan.sinks)
    write_sink(sink, plan.nodes[sink.input].schema, done[sink.input], script);
  return script;
}

}  // namespace tenon::flink
