#include "pipeline/join_rules.h"

#include <fmt/core.h>

#include "base/limits.h"
#include "pipeline/fit.h"

namespace tenon::detail {
namespace {

using join::Family;

// So that a bound can be negated.
Time span_of(Duration span) { return saturate(span.count()); }

void check_interval(const Node& node, const Interval& interval) {
  const Int128 width = Int128{interval.to.count()} - interval.from.count();
  if (width >= Int128{interval.excludes_from} + interval.excludes_to) return;
  node.refuse(fmt::format("no time lies in its interval, from {} to {}", span_text(interval.from.count()),
                          span_text(interval.to.count())));
}

void check_asof(const Node& node, const AsofOptions& asof) {
  node.refuse_unless(!asof.tolerance || *asof.tolerance >= Duration::zero(), "its tolerance is negative");
  node.refuse_unless(asof.keep_versions != 0U, "keep_versions must be at least 1");
  node.refuse_unless(!asof.strict || asof.direction != Direction::nearest,
                     "a join that looks both ways can't be strict");
}

void check_cardinality(const Node& node, const JoinOptions& options) {
  if (options.cardinality == Cardinality::many_to_many) {
    node.refuse_unless(!options.on_duplicate && !options.max_matched_keys,
                       "on_duplicate and max_matched_keys are for one-to-one joins; set its cardinality");
  }
  node.refuse_unless(options.max_matched_keys != 0U, "max_matched_keys must be at least 1");
  node.refuse_unless(options.max_capacity != 0U, "max_capacity must be at least 1");
  node.refuse_unless(
      options.on_duplicate != OnDuplicate::dead_letter || node.context.on_dead_letter != nullptr,
      "its duplicates are to be dead letters, but the pipeline has no on_dead_letter");
}

}  // namespace

join::JoinType kernel_type(JoinType type) {
  using enum JoinType;
  const bool is_anti = type == left_anti || type == right_anti || type == full_anti;
  const bool is_full = type == full || type == full_anti;
  return {!is_anti,
          {is_full || type == left || type == left_anti, is_full || type == right || type == right_anti},
          type == left_semi};
}

join::Windows kernel_windows(const Windows& windows) {
  return {windows.size.count(), windows.slide.count(), span_of(windows.offset)};
}

Window window_at(const join::Windows& windows, std::int64_t number) {
  return {Timestamp(Duration(windows.start(number))), Timestamp(Duration(windows.end(number)))};
}

join::Rules kernel_rules(const JoinSpec& spec) {
  const JoinOptions& options = spec.options;
  const Interval& interval = spec.interval;
  const AsofOptions& asof = spec.asof;
  join::Rules rules{
      .family = spec.family,
      .type = kernel_type(options.type),
      .on_late = options.on_late.value_or(OnLate::unmatched),
      .interval = {span_of(interval.from), span_of(interval.to), interval.excludes_from,
                   interval.excludes_to},
      .asof = {.direction = asof.direction,
               .strict = asof.strict,
               .tolerance = asof.tolerance ? std::optional(span_of(*asof.tolerance)) : std::nullopt,
               .keep_versions = asof.keep_versions,
               .wait =
                   asof.wait.value_or(asof.direction == Direction::back ? Wait::caught_up : Wait::watermark)},
      .max_capacity = options.max_capacity};
  if (spec.family == Family::window) rules.windows = kernel_windows(spec.windows);
  if (options.cardinality == Cardinality::one_to_one)
    rules.one_to_one = {options.on_duplicate.value_or(OnDuplicate::drop), options.max_matched_keys};
  return rules;
}

void check(const Node& node, const Windows& windows) {
  node.refuse_unless(windows.size > Duration::zero() && windows.slide > Duration::zero(),
                     "the size and the slide of its windows must be positive");
  if (windows.slide > windows.size) {
    node.refuse(fmt::format("its windows slide by {}, which is more than their size of {}",
                            span_text(windows.slide.count()), span_text(windows.size.count())));
  }
  const auto per_item = static_cast<std::uint64_t>(kernel_windows(windows).per_row());
  if (per_item > limits::windows_per_row) {
    node.refuse(fmt::format("each item would be in {} windows, and the limit is {}; make the slide longer",
                            per_item, limits::windows_per_row));
  }
}

void check_enrichment_type(const Node& node, JoinType type) {
  node.refuse_unless(
      !kernel_type(type).unmatched[join::right],
      "only its left items give results, so its type must be inner, left, left_anti or left_semi");
}

void check(const Node& node, const JoinSpec& spec) {
  const JoinOptions& options = spec.options;
  check_cardinality(node, options);
  node.refuse_unless(!options.on_late || spec.family != Family::keyed,
                     "no item is late for a keyed join, so it takes no on_late");
  node.refuse_unless(options.on_late != OnLate::match || spec.family == Family::interval,
                     "OnLate::match is only for interval joins");
  if (spec.family == Family::interval) check_interval(node, spec.interval);
  if (spec.family == Family::window) check(node, spec.windows);
  if (spec.family == Family::asof) check_asof(node, spec.asof);
  if (spec.family >= Family::asof) check_enrichment_type(node, options.type);
}

void describe(Traits& traits, const join::Rules& rules) {
  const join::JoinType& type = rules.type;
  traits.add("join type",
             {type.pairs, type.unmatched[join::left], type.unmatched[join::right], type.first_pair_only});
  traits.add("cardinality", {rules.one_to_one.has_value()});
  traits.add("use of max_capacity or OnLate::match", {rules.follows_arrival() && !rules.one_to_one});
  if (rules.family == Family::window) describe(traits, rules.windows);
  if (rules.family == Family::asof)
    traits.add("direction", {static_cast<std::int64_t>(rules.asof.direction), rules.asof.strict});
}

void describe(Traits& traits, const join::Windows& windows) {
  traits.add("windows", {windows.size, windows.slide, windows.offset});
}

ItemType pair_type(const ItemType& left, const ItemType& right, const join::JoinType& type) {
  ItemType pair = item_type<Pair>;
  // A copy would point at the same items.
  pair.copy = nullptr;
  pair.sides = {PairSide{&left, !type.unmatched[join::right]},
                PairSide{&right, !type.unmatched[join::left] && !type.first_pair_only}};
  return pair;
}

}  // namespace tenon::detail
