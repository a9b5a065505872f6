// ASOF, LATEST and ALL joins, and those on a primary key.

#include <algorithm>

#include "flink/joins.h"
#include "flink/refusal.h"

namespace tenon::flink {
namespace {

using join::Family;
using Stage = Select::Stage;

std::vector<plan::ExprPtr> key_values(const plan::JoinSide& side) {
  std::vector<plan::ExprPtr> values;
  for (const plan::KeyPart& part : side.key) values.push_back(part.value);
  return values;
}

/// Whether rows that agree in the join's key agree in the primary key.
bool covers_primary_key(const plan::JoinSide& side) {
  return !side.primary_key.empty() && std::ranges::all_of(side.primary_key, [&](const plan::ExprPtr& column) {
    return std::ranges::any_of(side.key, [&](const plan::KeyPart& part) {
      const bool is_widened = part.value->name == "cast" && part.value->type.kind() == column->type.kind();
      return expr::same_expression(is_widened ? *part.value->arguments[0] : *part.value, *column);
    });
  });
}

std::string partition_sql(const std::vector<plan::ExprPtr>& key, const Select& select, Script& script) {
  std::vector<std::string> parts;
  for (const plan::ExprPtr& part : key) parts.push_back(value_of(*part, select.columns, script).sql);
  return parts.empty() ? "" : fmt::format("PARTITION BY {} ", joined(parts));
}

/// A view with one more column, which may be an OVER aggregate.
Select with_column(Select select, const std::string& label, std::string name, std::string sql,
                   Script& script) {
  select.add(std::move(name), {std::move(sql)});
  select.label = label;
  return make_view(select, script);
}

/// Takes the last column away, and keeps the rows in which it passes the test.
void filter_by_last(Select& view, std::string_view test) {
  view.where.push_back(fmt::format("{} {}", view.columns.back().sql, test));
  view.columns.pop_back();
  view.names.pop_back();
  view.stage = Stage::from;
}

Select last_of_each_key(Select rows, const std::string& partition, const std::string& order,
                        const std::string& label, Script& script) {
  rows = with_column(std::move(rows), label + "_ranked", "place",
                     fmt::format("ROW_NUMBER() OVER ({}ORDER BY {} DESC)", partition, order), script);
  filter_by_last(rows, "= 1");
  rows.label = label + "_current";
  return make_view(rows, script);
}

void refuse_filtered_changes(const Pairing& pairing) {
  refuse(pairing.step,
         "Its right side filters a stream that has updates. In Flink an update that fails the filter removes "
         "the "
         "row, and here it replaces nothing. Test the condition after the join.");
}

void keep_current_rows(const plan::Join& join, Pairing& pairing, Script& script) {
  Select& right = pairing.sides[join::right];
  const plan::JoinSide& planned = join.sides[join::right];
  const plan::Source* source = right.traits.source;
  const bool by_primary_key = join.rules.family == Family::current || covers_primary_key(planned);
  if (!by_primary_key && !planned.primary_key.empty())
    refuse(pairing.step,
           "It takes the last of several current rows, and Flink does not know which came last.");
  if (source != nullptr && source->changes && right.traits.is_filtered) refuse_filtered_changes(pairing);
  // These have one row for each primary key already.
  if (by_primary_key && source != nullptr && (source->changes || source->store)) return;
  if (!right.traits.retracted_by.empty() || (script.is_batch() && !by_primary_key)) {
    refuse(pairing.step,
           "It takes the last row of each key. Flink knows which that is only in a streaming job, straight "
           "over an "
           "input, and then needs a sink with a PRIMARY KEY. An ASOF join goes by a time instead.");
  }
  script.note(script.is_batch() ? Difference::open_duplicates : Difference::arrival_order);
  const std::string label = right.label;
  right = at_most(Stage::from, std::move(right), script);
  const std::string partition =
      partition_sql(by_primary_key ? planned.primary_key : key_values(planned), right, script);
  right = last_of_each_key(std::move(right), partition, "PROCTIME()", label, script);
}

Select table_select(const plan::Join& join, Pairing& pairing, Script& script) {
  const Traits right = pairing.sides[join::right].traits;
  if (join.rules.family != Family::all) {
    keep_current_rows(join, pairing, script);
  } else if (right.is_endless || !right.retracted_by.empty()) {
    refuse(pairing.step,
           "Its right side goes on or changes, and Flink would pair a row with later ones too.");
  }
  pairing.name_sides();
  for (const join::Side side : join::both_sides) pairing.drop_clocks(side);
  pairing.compare_keys();
  pairing.add_conditions(join.condition);
  Select result = pairing.finish();
  if (script.is_batch()) return result;
  script.note(Difference::state);
  const bool right_stays =
      join.rules.family == Family::all || (right.source != nullptr && right.source->store);
  if (!right_stays) script.note(Difference::revised_pairs);
  if (!right_stays || pairing.type.unmatched[join::left]) retract(result.traits, pairing.step, script);
  return result;
}

void add_tolerance(const plan::Join& join, Pairing& pairing) {
  const std::optional<Time>& tolerance = join.rules.asof.tolerance;
  if (!tolerance) return;
  const Type& type = join.sides[0].time->type;
  const auto time = [&](join::Side side) {
    return without_clock(pairing.value(side, join.sides[side].time)).within(Grip::sum);
  };
  if (!type.is_timestamp() && type.kind() != Kind::integer)
    refuse(pairing.step, "With a tolerance, its times must be timestamps, dates or integers.");
  pairing.conditions.push_back(fmt::format("{} >= {}", time(join::right),
                                           type.is_timestamp()
                                               ? shifted_sql(time(join::left), -span_in_ns(*tolerance, type))
                                               : fmt::format("{} - {}", time(join::left), *tolerance)));
}

/// The right rows that may be versions.
Select candidate_versions(const plan::JoinSide& planned, Select right, Script& script) {
  right = at_most(Stage::from, std::move(right), script);
  if (planned.condition)
    right.where.push_back(value_of(*planned.condition, right.columns, script).within(Grip::and_));
  return right;
}

// A batch job has no temporal join, so each version learns when the next begins.
Select batch_asof_select(const plan::Join& join, Pairing& pairing, Script& script) {
  const plan::JoinSide& planned = join.sides[join::right];
  Select& right = pairing.sides[join::right];
  const std::string label = right.label;
  right = candidate_versions(planned, std::move(right), script);
  const std::string time = value_of(*planned.time, right.columns, script).within(Grip::sum);
  right.where.push_back(time + " IS NOT NULL");
  const std::string lead = fmt::format("LEAD({0}) OVER ({1}ORDER BY {0})", time,
                                       partition_sql(key_values(planned), right, script));
  const std::size_t next_column = right.columns.size();
  right = with_column(std::move(right), label + "_versions", "next_time", lead, script);
  script.note(Difference::tied_versions);

  pairing.name_sides();
  pairing.compare_keys();
  const bool is_strict = join.rules.asof.strict;
  const std::string left_time = pairing.value(join::left, join.sides[0].time).within(Grip::sum);
  pairing.conditions.push_back(fmt::format("{} {} {}", left_time, is_strict ? ">" : ">=",
                                           pairing.value(join::right, planned.time).within(Grip::sum)));
  pairing.conditions.push_back(fmt::format("({0} IS NULL OR {1} {2} {0})", right.columns[next_column].sql,
                                           left_time, is_strict ? "<=" : "<"));
  add_tolerance(join, pairing);
  pairing.add_conditions(join.condition);
  return pairing.finish();
}

/// What Flink calls a versioned view.
Select versioned(const plan::JoinSide& planned, Select right, const std::string& step, Script& script) {
  const std::string label = right.label;
  const std::vector<plan::ExprPtr> key = key_values(planned);
  const auto clock = [&] {
    return clock_of(value_of(*planned.time, right.columns, script), planned.time->type, step, script);
  };
  right = candidate_versions(planned, std::move(right), script);
  // The ranking passes over a row that is older than its key's newest. An OVER aggregate sorts them first.
  const std::string count =
      fmt::format("COUNT(*) OVER ({}ORDER BY {} ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
                  partition_sql(key, right, script), clock());
  right = with_column(std::move(right), label + "_in_time_order", "seen", count, script);
  filter_by_last(right, "> 0");
  return last_of_each_key(right, partition_sql(key, right, script), clock(), label, script);
}

Select temporal_select(const plan::Join& join, Pairing& pairing, Script& script) {
  const plan::JoinSide& planned = join.sides[join::right];
  const Type& type = planned.time->type;
  const bool has_plain_key = !planned.key.empty() &&
                             std::ranges::none_of(planned.key, &plan::KeyPart::nulls_match) &&
                             std::ranges::all_of(planned.key, [](const plan::KeyPart& part) {
                               return part.value->form == expr::Expr::Form::column;
                             });
  if (join.rules.asof.strict || !has_plain_key) {
    refuse(pairing.step,
           "Over inputs that are endless or have updates, Flink needs >= between the times, and = between "
           "the left "
           "side and a plain column of the right.");
  }
  auto& [left, right] = pairing.sides;
  if (right.traits.source != nullptr && right.traits.source->changes) {
    if (right.traits.is_filtered || planned.condition) refuse_filtered_changes(pairing);
    clock_of(value_of(*planned.time, right.columns, script), type, pairing.step, script);
  } else {
    right = versioned(planned, std::move(right), pairing.step, script);
  }
  // A left row is answered once, by the version of its time.
  right.traits.retracted_by.clear();
  script.note(Difference::result_timing);
  if (type.precision() > 3) script.note(Difference::milliseconds);

  left = at_most(Stage::table, std::move(left), script);
  const std::string clock =
      clock_of(value_of(*join.sides[0].time, left.columns, script), type, pairing.step, script);
  pairing.name_sides(
      static_cast<std::size_t>(std::ranges::find(left.columns, clock, &Value::clock) - left.columns.begin()));
  for (Value& column : right.columns) column.clock.clear();
  pairing.compare_keys();
  add_tolerance(join, pairing);
  pairing.add_conditions(join.condition);
  return pairing.finish();
}

}  // namespace

Select enrichment_select(const plan::Join& join, Pairing pairing, Script& script) {
  const Family family = join.rules.family;
  // With one partner at most, an inner join gives each left row once too.
  if (family == Family::asof || family == Family::latest || covers_primary_key(join.sides[join::right]))
    pairing.type.first_pair_only = false;
  if (family == Family::asof && join.rules.asof.direction != join::Direction::back) {
    refuse(
        pairing.step,
        fmt::format("It looks {}, and Flink's temporal join only looks back.",
                    join.rules.asof.direction == join::Direction::ahead ? "ahead" : "for the nearest row"));
  }
  Select result = family != Family::asof ? table_select(join, pairing, script)
                  : script.is_batch()    ? batch_asof_select(join, pairing, script)
                                         : temporal_select(join, pairing, script);
  for (Value& column : result.columns) column.bound = Bound::none;
  return result;
}

}  // namespace tenon::flink
