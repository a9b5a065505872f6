// What all joins of two inputs share: aliases, keys, conditions, and the join type.

#include <algorithm>

#include "flink/joins.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

/// A column that a pair has compared, and that is therefore not NULL in it.
std::optional<std::size_t> compared_column(const plan::JoinSide& side) {
  std::vector<plan::ExprPtr> compared;
  for (const plan::KeyPart& part : side.key) {
    if (!part.nulls_match) compared.push_back(part.value);
  }
  if (side.time) compared.push_back(side.time);
  for (plan::ExprPtr value : compared) {
    if (value->form == expr::Expr::Form::call && value->name == "cast") value = value->arguments[0];
    if (value->form == expr::Expr::Form::column) return value->column;
  }
  return std::nullopt;
}

std::string alias_of(const plan::JoinSide& side) {
  std::string alias = side.name;
  std::ranges::replace(alias, '+', '_');
  return alias;
}

}  // namespace

Pairing::Pairing(std::string_view kind, const std::array<plan::JoinSide, 2>& planned,
                 join::JoinType join_type, Sides inputs, Script& script)
    : step(fmt::format("The {} join of {} and {}", kind, shown(planned[0].name), shown(planned[1].name))),
      type(join_type),
      sides(std::move(inputs)),
      markers{compared_column(planned[0]), compared_column(planned[1])},
      widths{sides[0].columns.size(), sides[1].columns.size()},
      planned_(planned),
      script_(script) {}

void Pairing::name_sides(std::optional<std::size_t> as_of) {
  Names aliases;
  for (const join::Side side : join::both_sides) {
    Select& select = sides[side];
    if (!type.pairs && type.unmatched[join::other(side)] && !markers[side]) {
      markers[side] = select.add("is_there", {"TRUE"});
      select.stage = std::max(select.stage, Select::Stage::computed);
    }
    select = at_most(Select::Stage::table, std::move(select), script_);
    if (side == join::right && as_of) {
      const Value& time = sides[join::left].columns[*as_of];
      select.from += " FOR SYSTEM_TIME AS OF " + (time.clock.empty() ? time.sql : time.clock);
    }
    select = aliased(std::move(select), aliases.take(alias_of(planned_[side])));
  }
}

Value Pairing::value(join::Side side, const plan::ExprPtr& expression) const {
  return value_of(*expression, sides[side].columns, script_);
}

void Pairing::compare_keys() {
  for (std::size_t i = 0; i < planned_[0].key.size(); ++i) {
    const auto operand = [&](join::Side side) {
      return without_clock(value(side, planned_[side].key[i].value)).within(Grip::sum);
    };
    const plan::KeyPart& part = planned_[0].key[i];
    if (part.value->type.is_nested() && part.value->name != "comparable")
      refuse(step, "Its key is a nested value, which Flink compares by other rules. Compare the parts.");
    conditions.push_back(fmt::format("{} {} {}", operand(join::left),
                                     part.nulls_match ? "IS NOT DISTINCT FROM" : "=", operand(join::right)));
  }
}

void Pairing::add_conditions(const plan::ExprPtr& on_pair) {
  for (const join::Side side : join::both_sides) {
    if (planned_[side].condition)
      conditions.push_back(value(side, planned_[side].condition).within(Grip::and_));
  }
  add_pair_condition(on_pair);
}

void Pairing::add_pair_condition(const plan::ExprPtr& on_pair) {
  if (!on_pair) return;
  // Flink would take a comparison of two event times for a bound of the join.
  Values columns = pair_columns();
  for (Value& column : columns) column = without_clock(column);
  conditions.push_back(value_of(*on_pair, columns, script_).within(Grip::and_));
}

void Pairing::drop_clocks(join::Side side) {
  for (Value& column : sides[side].columns) column = without_clock(column);
}

Values Pairing::pair_columns() const {
  Values columns;
  for (const join::Side side : join::both_sides)
    std::copy_n(sides[side].columns.begin(), widths[side], std::back_inserter(columns));
  return columns;
}

Select Pairing::finish() {
  const auto& [left, right] = sides;
  Select result = {
      .stage = Select::Stage::from,
      .label = alias_of(planned_[0]) + "_" + alias_of(planned_[1]),
      .traits = {.retracted_by = (left.traits.retracted_by.empty() ? right : left).traits.retracted_by,
                 .is_endless = left.traits.is_endless || right.traits.is_endless}};
  if (conditions.empty()) conditions.emplace_back("TRUE");
  std::vector<std::string> absences;
  for (const join::Side side : join::both_sides) {
    if (!type.unmatched[join::other(side)]) continue;
    if (!type.pairs) absences.push_back(sides[side].columns[markers[side].value()].sql + " IS NULL");
    // An event time can't be NULL.
    drop_clocks(side);
  }
  if (type.first_pair_only) {
    result.from = left.from;
    result.where = {fmt::format("EXISTS (\n  SELECT 1 FROM {}\n  WHERE {})", right.from,
                                joined(conditions, "\n    AND "))};
  } else {
    const std::string_view word =
        type.unmatched[0] ? (type.unmatched[1] ? "FULL " : "LEFT ") : (type.unmatched[1] ? "RIGHT " : "");
    result.from =
        fmt::format("{}\n{}JOIN {}\n  ON {}", left.from, word, right.from, joined(conditions, "\n  AND "));
  }
  if (absences.size() == 2) absences = {fmt::format("({})", joined(absences, " OR "))};
  std::ranges::move(absences, std::back_inserter(result.where));
  result.columns = pair_columns();
  return result;
}

}  // namespace tenon::flink
