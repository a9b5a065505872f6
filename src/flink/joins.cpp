// Keyed, interval and window joins.

#include "flink/joins.h"

#include "flink/refusal.h"

namespace tenon::flink {
namespace {

using join::Family;

void check_rules(const join::Rules& rules, const std::string& step) {
  if (rules.one_to_one) refuse(step, "It is ONE TO ONE, and Flink pairs a row with every partner.");
  if (rules.max_capacity)
    refuse(step, "It has max_capacity, and Flink has no cap on the rows that a join keeps.");
  if (rules.asof.keep_versions)
    refuse(step, "It has keep_versions, and Flink has no cap on a key's versions.");
  if (rules.grace_ns > 0) refuse(step, "It has a grace, and Flink does not wait for a partner by the clock.");
  check_on_late(rules.on_late, step);
}

Select keyed_select(const plan::Join& join, Pairing& pairing, Script& script) {
  pairing.name_sides();
  for (const join::Side side : join::both_sides) pairing.drop_clocks(side);
  pairing.compare_keys();
  bool is_in_windows = false;
  if (join.inherits_windows) {
    const std::array starts = {pairing.value(join::left, join.sides[0].time),
                               pairing.value(join::right, join.sides[1].time)};
    pairing.conditions.push_back(
        fmt::format("{} = {}", starts[0].within(Grip::sum), starts[1].within(Grip::sum)));
    const auto has_bounds = [&](join::Side side) {
      return starts[side].bound == Bound::window_start &&
             pairing.value(side, join.sides[side].key.back().value).bound == Bound::window_end;
    };
    is_in_windows = has_bounds(join::left) && has_bounds(join::right);
  }
  pairing.add_conditions(join.condition);
  Select result = pairing.finish();
  if (is_in_windows) return result;
  if (!script.is_batch()) script.note(Difference::state);
  if (pairing.type.unmatched[0] || pairing.type.unmatched[1]) retract(result.traits, pairing.step, script);
  for (Value& column : result.columns) column.bound = Bound::none;
  return result;
}

std::string bounds_sql(const std::array<std::string, 2>& times, const join::Interval& bounds,
                       const Type& type) {
  const std::string lower = shifted_sql(times[0], span_in_ns(bounds.lower, type));
  const std::string upper = shifted_sql(times[0], span_in_ns(bounds.upper, type));
  if (!bounds.lower_open && !bounds.upper_open)
    return fmt::format("{} BETWEEN {} AND {}", times[1], lower, upper);
  return fmt::format("{0} {1} {2} AND {0} {3} {4}", times[1], bounds.lower_open ? ">" : ">=", lower,
                     bounds.upper_open ? "<" : "<=", upper);
}

Select interval_select(const plan::Join& join, Pairing& pairing, Script& script) {
  pairing.name_sides();
  // Flink runs a SEMI join as one with no bounds.
  const bool has_clocks = !script.is_batch() && !pairing.type.first_pair_only;
  if (!script.is_batch() && !has_clocks) script.note(Difference::state);
  const Type& type = join.sides[0].time->type;
  std::array<std::string, 2> times;
  std::array<std::string, 2> clocks;
  for (const join::Side side : join::both_sides) {
    if (!has_clocks) pairing.drop_clocks(side);
    const Value time = pairing.value(side, join.sides[side].time);
    times[side] = time.within(Grip::sum);
    clocks[side] = has_clocks ? clock_of(time, type, pairing.step, script) : times[side];
  }
  pairing.compare_keys();
  const join::Interval& bounds = join.rules.interval;
  if (clocks != times) {
    // The milliseconds bound the state, and the exact times decide.
    pairing.conditions.push_back(bounds_sql(clocks, {bounds.lower, bounds.upper}, type));
    for (const join::Side side : join::both_sides)
      times[side] = without_clock(pairing.value(side, join.sides[side].time)).within(Grip::sum);
  }
  pairing.conditions.push_back(bounds_sql(times, bounds, type));
  pairing.add_conditions(join.condition);
  Select result = pairing.finish();
  for (Value& column : result.columns) column.bound = Bound::none;
  return result;
}

Select window_select(const plan::Join& join, Pairing& pairing, Script& script) {
  for (const join::Side side : join::both_sides) {
    pairing.sides[side] = in_windows(std::move(pairing.sides[side]), *join.sides[side].time,
                                     join.rules.windows, pairing.step, script);
    pairing.markers[side] = std::exchange(pairing.widths[side], pairing.widths[side] + 2);
    // The function takes an alias as a table does.
    pairing.sides[side].stage = Select::Stage::table;
  }
  pairing.name_sides();
  for (const join::Side side : join::both_sides) pairing.drop_clocks(side);
  pairing.compare_keys();
  for (const std::size_t from_end : {2, 1}) {
    const auto bound = [&](join::Side side) {
      return pairing.sides[side].columns[pairing.widths[side] - from_end].sql;
    };
    pairing.conditions.push_back(fmt::format("{} = {}", bound(join::left), bound(join::right)));
  }
  pairing.add_conditions(join.condition);
  return pairing.finish();
}

}  // namespace

Select join_select(const plan::Join& join, Sides sides, Script& script) {
  const join::Rules& rules = join.rules;
  Pairing pairing(join.kind() == "asof" ? "ASOF" : join.kind(), join.sides, rules.type, std::move(sides),
                  script);
  check_rules(rules, pairing.step);
  if (rules.enriches()) return enrichment_select(join, std::move(pairing), script);
  if (rules.family == Family::interval) return interval_select(join, pairing, script);
  if (assigns_windows(join)) return window_select(join, pairing, script);
  return keyed_select(join, pairing, script);
}

}  // namespace tenon::flink
