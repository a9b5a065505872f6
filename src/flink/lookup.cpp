// A LOOKUP JOIN that asks a database: in Flink, a temporal join at processing time.

#include <algorithm>

#include "flink/joins.h"
#include "flink/refusal.h"
#include "flink/tables.h"

namespace tenon::flink {
namespace {

bool asks_by_primary_key(const plan::Lookup& lookup) {
  const std::vector<std::size_t>& key = lookup.store.primary_key;
  return !key.empty() && std::ranges::all_of(key, [&](std::size_t column) {
    return std::ranges::count(lookup.questions, column, &plan::Lookup::Question::column) > 0;
  });
}

}  // namespace

Select lookup_select(const plan::Lookup& lookup, Select left, Script& script) {
  Pairing pairing("lookup", lookup.sides, lookup.type, {std::move(left), lookup_table(lookup, script)},
                  script);
  if (lookup.asking.retry_on_miss > 0 || lookup.grace_ns > 0)
    refuse(pairing.step, "It has retry_on_miss or a grace, and the export asks only once for a row.");
  if (std::exchange(pairing.type.first_pair_only, false) && !asks_by_primary_key(lookup)) {
    refuse(pairing.step,
           "It is a SEMI join, and Flink's lookup gives a row for each partner. Declare the PRIMARY KEY of "
           "the table, "
           "and ask by that.");
  }
  script.note(Difference::lookup_failures);

  Select& asking = pairing.sides[join::left];
  asking = at_most(Select::Stage::computed, std::move(asking), script);
  // Flink asks only by a column that has exactly the type of the table's.
  std::vector<std::size_t> questions;
  for (const plan::Lookup::Question& question : lookup.questions) {
    const expr::Expr& value = *question.value;
    const bool is_ready = value.form == expr::Expr::Form::column && !asking.columns[value.column].is_loose;
    questions.push_back(
        is_ready ? value.column
                 : asking.add("lookup_key", exact(value_of(value, asking.columns, script), value.type)));
  }
  const std::size_t now = asking.add("lookup_time", {"PROCTIME()"});
  asking = make_view(asking, script);
  pairing.name_sides(now);

  Values& right = pairing.sides[join::right].columns;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    pairing.conditions.push_back(
        fmt::format("{} = {}", asking.columns[questions[i]].sql, right[lookup.questions[i].column].sql));
  }
  pairing.add_conditions(nullptr);

  const Values stored = std::exchange(right, {});
  const Value& marker = stored[lookup.questions[0].column];
  for (const plan::ExprPtr& column : lookup.columns) {
    Value value = value_of(*column, stored, script);
    // A computed column of a row that was not found is NULL, whatever it computes.
    if (column->form != expr::Expr::Form::column && lookup.type.unmatched[join::left])
      value = {.sql = fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", marker.sql, value.sql),
               .is_loose = true};
    right.push_back(std::move(value));
  }
  pairing.markers[join::right] = pairing.widths[join::right] = right.size();
  right.push_back(marker);
  pairing.add_pair_condition(lookup.condition);
  Select result = pairing.finish();
  for (Value& column : result.columns) column.bound = Bound::none;
  return result;
}

}  // namespace tenon::flink
