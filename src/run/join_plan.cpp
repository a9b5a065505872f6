#include "run/join_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace tenon::run {
namespace {

using join::Family;
using join::left;
using join::right;
using join::Side;

const expr::Expr& without_widening(const expr::Expr& value) {
  const bool widens = value.name == "cast" && value.form == expr::Expr::Form::call &&
                      value.type.kind() == Kind::integer && value.arguments[0]->type.kind() == Kind::integer;
  return widens ? *value.arguments[0] : value;
}

std::optional<std::array<Int128, 2>> reach_ns(const plan::Join& join, const Context& context) {
  if (std::ranges::min(side_clocks(join, context)) != Clock::reading) return std::nullopt;
  const join::Rules& rules = join.rules;
  const Int128 tick_ns = join.sides[left].time->type.tick_ns();
  if (rules.family == Family::window) return {{rules.windows.size * tick_ns, rules.windows.size * tick_ns}};
  return {{rules.interval.upper * tick_ns, -rules.interval.lower * tick_ns}};
}

template <class T>
std::string optional_text(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "none";
}

}  // namespace

std::vector<expr::ExprPtr> separate_primary_key(const plan::Join& join) {
  const plan::JoinSide& table = join.sides[right];
  if (join.rules.family != Family::latest && join.rules.family != Family::current) return {};
  const auto is_in_key = [&](const expr::ExprPtr& column) {
    return std::ranges::any_of(table.key, [&](const plan::KeyPart& part) {
      return expr::same_expression(without_widening(*part.value), *column);
    });
  };
  const bool is_the_key =
      table.key.size() == table.primary_key.size() && std::ranges::all_of(table.primary_key, is_in_key);
  return is_the_key ? std::vector<expr::ExprPtr>() : table.primary_key;
}

join::Rules kernel_rules(join::Rules rules, const Context& context) {
  if (passes_changes(context)) rules.type = {.pairs = true, .unmatched = {true, false}};
  return rules;
}

std::array<Clock, 2> side_clocks(const plan::Join& join, const Context& context) {
  const auto clock = [&](Side side) {
    return EventTime(join.sides[side].time).clock(context.input_facts(side).clocks);
  };
  return {clock(left), clock(right)};
}

Reading reading_of(const plan::Join& join, const Context& context) {
  if (join.rules.follows_arrival()) return {.ordered = {true, true}, .interleaved = true};
  if (!join.rules.enriches()) return {.reach_ns = reach_ns(join, context)};
  const bool can_stream =
      join.rules.family == Family::asof && side_clocks(join, context)[right] != Clock::none;
  return {.ordered = {false, join.rules.family != Family::all},
          .load_first = can_stream ? std::nullopt : std::optional(right)};
}

// A live row of a table that is joined with itself is looked up before it is added.
bool takes_turns(const plan::Join& join, const Context& context) {
  const Facts& lefts = context.input_facts(left);
  const bool has_shared_source =
      std::ranges::find_first_of(lefts.sources, context.input_facts(right).sources) != lefts.sources.end();
  return join.rules.follows_arrival() ||
         (join.rules.enriches() && !join.rules.is_timed() && lefts.live && has_shared_source);
}

bool dates_deletes(const plan::Join& join, const Context& context) {
  return join.rules.family == Family::asof && !join.deletes_have_times &&
         (context.input_facts(right).changes ||
          std::ranges::any_of(context.plan.changes, &plan::Change::deletes));
}

std::string memory_advice_for(const plan::Join& join, const Context& context) {
  if (join.rules.has_cap())
    return "A cap counts over all keys, so it can't spill to disk. Lower the cap, or raise --memory.";
  if (join.sides[left].key.empty())
    return "It has no equality to divide its rows by, so it can't spill to disk. Add one to ON, or raise "
           "--memory.";
  if (join.rules.family == Family::keyed)
    return "Raise --memory, or bound the join by a time condition or by max_capacity.";
  if (!join.rules.is_timed()) return "Raise --memory, or select fewer columns of its right side.";
  if (std::ranges::min(side_clocks(join, context)) == Clock::none) {
    return "Raise --memory, or declare a WATERMARK on both its times, so that it can let go of old rows.";
  }
  return "Raise --memory, or shorten its time span or the WATERMARK delays.";
}

Fit fit_of(const plan::Join& join, const Context& context, const JoinRows& rows) {
  const join::Rules& rules = join.rules;
  const auto& [lefts, rights] = join.sides;
  const auto number = [](auto value) { return static_cast<int>(value); };
  Fit fit{
      .shape = {
          {"kind", fmt::format("{} {} {} {}", number(rules.family), rules.one_to_one.has_value(),
                               rules.follows_arrival(), rules.has_grace())},
          {"type",
           fmt::format("{} {} {} {} {}", rules.type.pairs, rules.type.unmatched[left],
                       rules.type.unmatched[right], rules.type.first_pair_only, passes_changes(context))},
          {"inputs' columns",
           fmt::format("{} {}", context.input_schema(left).size(), context.input_schema(right).size())},
          {"key", signature(lefts.key) + '|' + signature(rights.key) + '|' + signature(rights.primary_key)},
          {"times", signature(lefts.time) + '|' + signature(rights.time)},
          {"windows", fmt::format("{} {} {} {}", rules.windows.size, rules.windows.slide,
                                  rules.windows.offset, join.inherits_windows)},
          {"direction", fmt::format("{} {}", number(rules.asof.direction), rules.asof.strict)},
      }};
  for (const Side side : join::both_sides)
    list_columns(rows.kept(side), context.input_schema(side), side, fit.kept);
  const join::OneToOne one_to_one = rules.one_to_one.value_or(join::OneToOne{});
  fit.conduct = fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}|{}|{}", rules.interval.lower,
                            rules.interval.upper, rules.interval.lower_open, rules.interval.upper_open,
                            number(rules.on_late), optional_text(rules.asof.tolerance),
                            optional_text(rules.asof.keep_versions), number(rules.asof.wait),
                            number(one_to_one.on_duplicate), optional_text(one_to_one.max_matched_keys),
                            optional_text(rules.max_capacity), rules.grace_ns, signature(lefts.condition),
                            signature(rights.condition), signature(join.condition));
  return fit;
}

}  // namespace tenon::run
