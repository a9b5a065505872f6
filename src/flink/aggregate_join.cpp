// The aggregate join: the rows of all branches in one union, and OVER aggregates on that.

#include <algorithm>
#include <set>

#include "flink/joins.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

class AggregateJoinWriter {
 public:
  AggregateJoinWriter(const plan::AggregateJoin& join, const Uses& uses, const Schema& schema, Script& script)
      : join_(join),
        uses_(uses),
        schema_(schema),
        script_(script),
        step_("The aggregate join of " + shown(join.branches[0].name)),
        time_column_(join.branches[0].key.size()),
        first_aggregate_(time_column_ + 2) {}

  Select run(std::vector<Select> branches) {
    if (join_.slice)
      refuse(step_, "It has a slice, and Flink's ranges are always exact. Leave the slice out.");
    check_on_late(join_.on_late, step_);
    if (!script_.is_batch()) script_.note(Difference::result_timing);
    if (time_type().precision() > 3) script_.note(Difference::milliseconds);
    for (std::size_t i = 0; i < branches.size(); ++i) branches[i] = branch_rows(i, std::move(branches[i]));
    const std::string label = branches[0].label;
    Select rows = make_union(std::move(branches), label + "_events", script_);

    // One SELECT of a streaming job may have only one range.
    std::set<Time> lengths;
    for (std::size_t i = 0; i < join_.aggregates.size(); ++i) {
      if (is_used(first_aggregate_ + i)) lengths.insert(join_.aggregates[i].length);
    }
    rows.label = label + "_totals";
    for (const Time length : lengths) rows = make_view(with_totals(std::move(rows), length), script_);
    if (join_.single_sided) {
      rows.where.push_back(
          fmt::format("{} = {}", rows.columns[time_column_ + 1].sql, text_sql(join_.branches[0].name)));
      rows.stage = Select::Stage::from;
    }
    rows.columns.resize(schema_.size());
    return rows;
  }

 private:
  const Type& time_type() const { return join_.branches[0].time->type; }
  bool is_used(std::size_t column) const { return uses_[column] != Use::none; }

  /// The join's own columns, with each aggregate's argument in its place; then whether the row sees only
  /// itself.
  Select branch_rows(std::size_t index, Select input) {
    const plan::JoinSide& branch = join_.branches[index];
    Select rows = at_most(Select::Stage::from, std::move(input), script_);
    const Values columns = std::exchange(rows.columns, {});
    rows.names.clear();
    const auto value = [&](const plan::ExprPtr& expression) {
      return without_clock(value_of(*expression, columns, script_));
    };
    std::vector<std::string> reasons;
    for (const plan::KeyPart& part : branch.key) {
      if (part.value->type.is_nested())
        refuse(step_, "Its keys must be plain values, of one type in all the branches.");
      rows.add("key", exact(value(part.value), part.value->type));
      if (!part.nulls_match) reasons.push_back(value(part.value).within(Grip::sum) + " IS NULL");
    }
    Value time = value_of(*branch.time, columns, script_);
    time.clock = clock_of(time, time_type(), step_, script_);
    if (script_.is_batch()) reasons.push_back(time.within(Grip::sum) + " IS NULL");
    rows.add("event_time", time);
    rows.add("branch", {.sql = text_sql(branch.name), .is_loose = true});

    for (const plan::BranchAggregate& part : join_.aggregates) {
      const plan::ExprPtr& argument = part.aggregate.argument;
      const Type type = argument ? argument->type : Type::boolean();
      Value given;
      if (is_used(rows.columns.size()))
        given = part.branch != index ? null_value(type)
                : argument           ? exact(value(argument), type)
                                     : Value{"TRUE"};
      rows.add(fmt::format("{}_value", join_.branches[part.branch].name), given);
    }
    for (std::size_t from = 0; rows.columns.size() < schema_.size(); ++from) {
      const Field& field = schema_[rows.columns.size()];
      Value given;
      if (is_used(rows.columns.size()))
        given = index == 0 ? exact(without_clock(columns[from]), field.type) : null_value(field.type);
      rows.add(field.name, given);
    }
    if (branch.condition) reasons.push_back(value(branch.condition).within(Grip::atom) + " IS NOT TRUE");
    rows.add("is_alone", {reasons.empty() ? "FALSE" : joined(reasons, " OR ")});
    rows.stage = Select::Stage::computed;
    return rows;
  }

  Select with_totals(Select rows, Time length) {
    const std::string is_alone = rows.columns.back().sql;
    std::vector<std::string> partition;
    for (std::size_t i = 0; i < time_column_; ++i) partition.push_back(rows.columns[i].sql);
    partition.push_back(is_alone);
    rows.grouping = fmt::format(
        "\nWINDOW `recent` AS (\n  PARTITION BY {} ORDER BY {}\n  RANGE BETWEEN {} PRECEDING AND CURRENT "
        "ROW)",
        joined(partition), rows.columns[time_column_].clock, interval_sql(span_in_ns(length, time_type())));
    for (std::size_t i = 0; i < join_.aggregates.size(); ++i) {
      const std::size_t column = first_aggregate_ + i;
      if (join_.aggregates[i].length != length || !is_used(column)) continue;
      expr::Aggregate aggregate = join_.aggregates[i].aggregate;
      if (!aggregate.argument) aggregate.argument = expr::boolean_constant(true);
      Value& value = rows.columns[column];
      value = {.sql = fmt::format("CASE WHEN {} THEN {} ELSE {} END", is_alone,
                                  aggregate_of_one(aggregate, value).sql,
                                  aggregate_value(aggregate, value, " OVER `recent`", script_).sql)};
      rows.names[column] = schema_[column].name;
    }
    return rows;
  }

  const plan::AggregateJoin& join_;
  const Uses& uses_;
  const Schema& schema_;
  Script& script_;
  std::string step_;
  std::size_t time_column_;
  std::size_t first_aggregate_;
};

}  // namespace

Select aggregate_join_select(const plan::AggregateJoin& join, std::vector<Select> branches, const Uses& uses,
                             const Schema& schema, Script& script) {
  return AggregateJoinWriter(join, uses, schema, script).run(std::move(branches));
}

}  // namespace tenon::flink
